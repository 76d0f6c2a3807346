#include "waitcheck/events.h"

#include <set>

namespace ldsrace::waitcheck {
namespace {

/// In place of a footprint that is not worked out.
constexpr FootprintId someFootprint = 1;
constexpr size_t usualEventCount = 4096;

auto kindOf(const Event& event) {
  const isa::LdsAccess& lds = event.step->instruction->lds;
  return std::tuple(event.destination, lds.kind, lds.group, lds.type);
}

} // namespace

const PendingSet& allProbes() {
  static const PendingSet probes = [] {
    PendingSet set{{.exposedAt = exposedProbe}};
    for (Queue queue : allQueues)
      for (unsigned age = 0; age < retirementAge(queue); ++age)
        set.push_back({.age = age, .queueNumber = static_cast<uint8_t>(queue)});
    for (Pending& probe : set)
      probe.event = probeFor(probe);
    normalize(set);
    return set;
  }();
  return probes;
}

Events::Events(Footprints* footprints)
    : footprints(footprints), list(firstRealEvent, {.footprint = someFootprint}) {
  list.reserve(usualEventCount);
}

EventId Events::add(const Block& block) {
  EventId first = list.size();
  const FootprintId* footprint = block.footprints.data();
  for (const Step& step : block.steps) {
    if (!step.has(isa::AccessesMemory | isa::IsBarrier))
      continue;
    Event event{&step, step.instruction->destination};
    if (footprints)
      event.destination = {};
    if (step.has(isa::TouchesLds)) {
      event.footprint = footprints ? *footprint++ : someFootprint;
      event.bounds = footprints ? footprints->boundsOf(event.footprint) : Bounds{0, 1};
    }
    list.push_back(event);
  }
  return first;
}

PendingSet Events::shareOf(WaveSet waves, const PendingSet& set) {
  PendingSet share;
  for (Pending operation : set) {
    if (operation.exposedAt == 0 && !isProbe(operation))
      operation.event = shareOf(waves, operation.event);
    if (operation.event != 0)
      share.push_back(operation);
  }
  normalize(share);
  return share;
}

EventId Events::shareOf(WaveSet waves, EventId id) {
  Event event = list[id];
  WaveSet all = footprints->wavesOf(event.footprint);
  waves &= all;
  if (waves == 0 || waves == all)
    return waves == 0 ? 0 : id;
  event.whole = wholeOf(id);
  auto [entry, isNew] = shares.try_emplace({event.whole, waves}, list.size());
  if (isNew) {
    event.footprint = footprints->partOf(event.footprint, waves);
    list.push_back(event);
  }
  return entry->second;
}

PendingSet Events::youngestOfEachKind(PendingSet set) const {
  auto real = std::ranges::partition(set, isProbe);
  auto keyOf = [&](Pending each) {
    return std::tuple(each.queue(), each.isFromCaller != 0, kindOf(list[each.event]));
  };
  std::ranges::sort(real, {}, [&](Pending each) {
    return std::tuple(keyOf(each), uint64_t{each.age}, each.word());
  });
  set.erase(std::ranges::unique(real, {}, keyOf).begin(), set.end());
  normalize(set);
  return {set.begin(), set.end()};
}

void Events::blameAllOfKind() {
  std::set<decltype(kindOf({}))> kinds;
  for (const Event& event : list)
    if (event.isCulprit)
      kinds.insert(kindOf(event));
  for (Event& event : llvm::drop_begin(list, firstRealEvent))
    event.isCulprit = kinds.contains(kindOf(event));
}

PendingSet Events::crowded(PendingSet set) {
  for (Pending& operation : set) {
    if (isProbe(operation))
      continue;
    EventId& crowd = crowds[operation.queueNumber];
    if (crowd == 0) {
      crowd = list.size();
      list.push_back({.step = list[operation.event].step,
                      .footprint = someFootprint,
                      .bounds = {INT32_MIN, INT32_MAX}});
    }
    if (crowdsBarrier == 0)
      crowdsBarrier = operation.exposedAt;
    operation.event = crowd;
    operation.passedGuess = false;
    operation.exposedAt = operation.exposedAt != 0 ? crowdsBarrier : 0;
  }
  normalize(set);
  return {set.begin(), set.end()};
}

} // namespace ldsrace::waitcheck
