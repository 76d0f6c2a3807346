#include "simulator/observers/wait_states.h"

namespace ldsrace::observer {
namespace {

using isa::MemoryClass;
using isa::WaitCounts;
using Load = WaitStates::Load;

bool retiresInOrder(MemoryClass memory) {
  return memory == MemoryClass::Vector || memory == MemoryClass::Ds;
}

/// The largest value of a counter also retires, since issue stalls before it overflows.
void retire(std::vector<Load>& loads, WaitCounts wait) {
  for (Load& load : loads) {
    load.awaitsVm &= load.age < wait.vm;
    load.awaitsLgkm &= load.age < wait.lgkm;
  }
  std::erase_if(loads, [](const Load& load) { return !load.awaitsVm && !load.awaitsLgkm; });
}

std::optional<WaitStates::Hazard> findHazard(const Load& load, const Op& op) {
  using Kind = waitcheck::Finding::Kind;
  const bool landsFirst = op.memory == load.op->memory && retiresInOrder(op.memory);
  for (const isa::RegisterRange destination : load.op->writes) {
    const isa::RegisterRange read = op.reads.overlap(destination);
    const isa::RegisterRange written = op.writes.overlap(destination);
    if (read.empty() && (written.empty() || landsFirst))
      continue;
    return WaitStates::Hazard{{.kind = read.empty() ? Kind::Overwrite : Kind::Use,
                               .wait = {load.awaitsVm ? load.age : WaitCounts::maxVm,
                                        load.awaitsLgkm ? load.age : WaitCounts::maxLgkm},
                               .registers = read.empty() ? written : read,
                               .producer = load.op->address,
                               .consumer = op.address},
                              destination.isVector() && !op.crossesLanes ? load.span : nullptr};
  }
  return std::nullopt;
}

/// Returns whether the same instruction was outstanding.
bool issue(std::vector<Load>& loads, const Op& op, const Span& span) {
  // One that is issued again stands for both, which keeps the states of a loop finite.
  const size_t repeated = std::erase_if(loads, [&](const Load& load) { return load.op == &op; });
  for (Load& load : loads)
    load.age += load.op->memory == op.memory && retiresInOrder(op.memory);
  if (!op.writes.empty())
    loads.push_back({&op, &span, 0, op.usesVmcnt(), op.usesLgkmcnt()});
  return repeated != 0;
}

} // namespace

WaitState WaitStates::intern(std::vector<Load> loads) {
  const auto [entry, isNew] =
      states.try_emplace(std::move(loads), static_cast<WaitState>(loadSets.size()));
  if (isNew)
    loadSets.push_back(&entry->first);
  return entry->second;
}

void WaitStates::keepOnly(std::span<WaitState* const> kept, Spans& spans) {
  const WaitStates old = std::exchange(*this, {});
  spans.forgetPassages();
  for (WaitState* state : kept)
    *state = intern(old.loadsOf(*state));
}

const WaitStates::Passage& WaitStates::follow(WaitState before, Span& span) {
  const auto [entry, isNew] = passages.try_emplace({&span, static_cast<uint32_t>(before)});
  Passage& passage = entry->second;
  if (isNew)
    passage = examine(before, span);
  if (passage.isPlain() && shortcut(span, before) == WaitState::Unknown)
    span.passages = {{{before, passage.after}, span.passages[0]}};
  return passage;
}

WaitStates::Passage WaitStates::examine(WaitState before, const Span& span) {
  Passage passage;
  std::vector<Load> loads = loadsOf(before);
  std::vector<Hazard>& hazards = passage.hazards;
  for (const Op* op : span.ops) {
    retire(loads, op->wait);
    for (const Load& load : loads)
      if (const std::optional<Hazard> hazard = findHazard(load, *op);
          hazard && llvm::none_of(hazards, [&](const Hazard& known) {
            return known.finding.producer == hazard->finding.producer &&
                   known.producerSpan == hazard->producerSpan;
          }))
        hazards.push_back(*hazard);
    if (op->memory != MemoryClass::None)
      passage.reissues |= issue(loads, *op, span);
  }
  passage.after = intern(std::move(loads));
  return passage;
}

} // namespace ldsrace::observer
