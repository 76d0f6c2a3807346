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

LaneMask ValueUse::lanesChosen(const Op& op, sim::Choice choice) const {
  using enum Op::Chooses;
  auto lanesOf = [&](isa::RegisterRange range) {
    const bool isSpread = op.isVector && !range.isVector() && lanesIn(range) != 0;
    return isSpread ? sim::allLanes : lanesIn(range);
  };
  const LaneMask a = lanesOf(op.sources[0].registers);
  const LaneMask b = lanesOf(op.sources[1].registers);
  if (op.chooses == ByScc)
    return lanesIn({isa::reg::scc, 1}) != 0 ? sim::allLanes : choice[0] != 0 ? a : b;
  if (op.chooses == ByLane) {
    const isa::RegisterRange mask = op.sources[2].registers;
    return (a & ~choice[0]) | (b & choice[0]) |
           lanesIn(mask.empty() ? isa::RegisterRange(isa::reg::vcc, 2) : mask);
  }
  // The lanes in which each operand leaves the result to the other.
  const LaneMask aYields = op.chooses == And || op.chooses == AndNot ? choice[0] : ~choice[0];
  const LaneMask bYields = op.chooses == And || op.chooses == OrNot ? choice[1] : ~choice[1];
  return (a & b) | (a & bYields) | (b & aYields);
}

LaneMask ValueUse::lanesAffected(const Op& op, const Step& step) const {
  const LaneMask active = op.isVector ? step.exec : sim::allLanes;
  const bool isBetweenConstants =
      op.sources[0].registers.empty() && op.sources[1].registers.empty();
  if (op.chooses != Op::Chooses::Not && !op.crossesLanes &&
      (&op == step.span->ops.front() || isBetweenConstants) &&
      op.destination.first != isa::reg::exec)
    return lanesChosen(op, step.choice) & active;
  const bool keepsLanesOfMasks = op.formula.shape == isa::Formula::Shape::Wide;
  LaneMask found = 0;
  for (const isa::RegisterRange range : op.reads)
    if (const LaneMask own = lanesIn(range))
      found |= range.isVector() || (keepsLanesOfMasks && !op.isVector) ? own : sim::allLanes;
  return found != 0 && op.crossesLanes ? sim::allLanes : found & active;
}

bool ValueUse::execute(const Op& op, const Step& step) {
  const LaneMask reading = lanesAffected(op, step);
  const bool isPermute =
      op.memory == isa::MemoryClass::Ds && op.lds.kind == isa::LdsAccess::Kind::None;
  if (reading != 0 &&
      ((op.memory != isa::MemoryClass::None && !isPermute) || op.control != isa::Control::None ||
       op.writes.overlaps(isa::execMask) || op.writes.overlaps({isa::reg::m0, 1})))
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

ValueUse::Outcome ValueUse::follow(const Path& path, Spans& spans, bool waveHasEnded) {
  if (nextStep < path.begin())
    return Outcome::Used;
  for (; nextStep < path.end() && !(hasStarted && dependent.empty()); ++nextStep) {
    const auto& [code, exec, choice] = path[nextStep];
    const Step step{&spans.of(*code), exec, choice};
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
  return Outcome::Dropped;
}

} // namespace ldsrace::observer
