#include "simulator/observers/value_use.h"

namespace ldsrace::observer {

void ValueUse::start(const Op& read) {
  hasStarted = true;
  const unsigned dwords = (read.lds.bytes + 3) / 4;
  for (unsigned dword = 0; dword < dwords; ++dword)
    if (const LaneMask own = read.crossesLanes ? sim::allLanes : lanes[dword])
      dependent[read.destination.first + part * dwords + dword] = own;
}

LaneMask ValueUse::lanesIn(isa::RegisterRange range) const {
  LaneMask found = 0;
  for (unsigned number = range.first; number < range.end(); ++number)
    found |= dependent.lookup(number);
  return found;
}

LaneMask ValueUse::lanesReading(const Op& op, const Step& step) const {
  LaneMask found = 0;
  for (const isa::RegisterRange range : op.reads) {
    LaneMask chosen = sim::allLanes;
    if (op.selects && !op.crossesLanes && op.sources[0].registers != op.sources[1].registers)
      chosen = range == op.sources[0].registers   ? ~step.selector
               : range == op.sources[1].registers ? step.selector
                                                  : chosen;
    found |= lanesIn(range) & chosen;
  }
  if (found != 0 && (op.crossesLanes || !op.isVector))
    return sim::allLanes;
  return found & step.exec;
}

bool ValueUse::execute(const Op& op, const Step& step) {
  if (op.isIndexed || (op.isVector && step.span->indexesRegisters))
    return true;
  LaneMask reading = lanesReading(op, step);
  if (reading != 0 && doubtsMasks && op.mayMask &&
      llvm::any_of(op.reads, [&](isa::RegisterRange range) {
        return range.first != isa::reg::exec && lanesIn(range) == 0;
      })) {
    wasMasked = true;
    reading = 0;
  }
  const bool isPermute =
      op.memory == isa::MemoryClass::Ds && op.lds.kind == isa::LdsAccess::Kind::None;
  if (reading != 0 &&
      ((op.memory != isa::MemoryClass::None && !isPermute) || op.control != isa::Control::None ||
       !op.writes.overlap({isa::reg::exec, 2}).empty() ||
       !op.writes.overlap({isa::reg::m0, 1}).empty()))
    return true;

  for (const isa::RegisterRange range : op.writes) {
    // An instruction that crosses lanes, or a load of half a register, may leave the rest alone.
    const bool mayKeep = op.crossesLanes || (op.lds.bytes != 0 && op.lds.bytes < 4);
    const LaneMask kept = !range.isVector() ? 0 : mayKeep ? sim::allLanes : ~step.exec;
    for (unsigned number = range.first; number < range.end(); ++number) {
      if (const LaneMask now = (dependent.lookup(number) & kept) | reading)
        dependent[number] = now;
      else
        dependent.erase(number);
    }
  }
  return false;
}

ValueUse::Outcome ValueUse::follow(const Path& path, bool waveHasEnded) {
  if (nextStep < path.forgotten)
    return Outcome::Used;
  for (; nextStep < path.end() && !(hasStarted && dependent.empty()); ++nextStep) {
    const Step& step = path.steps[nextStep - path.forgotten];
    for (const Op* op : step.span->ops) {
      if (hasStarted && execute(*op, step))
        return Outcome::Used;
      if (!hasStarted && op->address == site)
        start(*op);
    }
    followed += step.span->ops.size();
  }
  if (!dependent.empty() && !waveHasEnded)
    return Outcome::Pending;
  return wasMasked ? Outcome::Masked : Outcome::Dropped;
}

} // namespace ldsrace::observer
