#include "runtime/proof/conflicts.h"

namespace ldsrace::proof {
namespace {

using runtime::AccessKind;
using runtime::kindsConflict;

/// Against other waves, a load to LDS is a write.
uint32_t classOf(AccessKind kind) { return static_cast<uint32_t>(kind) % 4; }

/// Whether an access of that kind by `own` waves may race with any of the `others`.
bool meets(AccessKind kind, uint32_t own, const std::array<uint32_t, 4>& others) {
  uint32_t rivals = 0;
  for (uint32_t other = 0; other < others.size(); ++other)
    rivals |= kindsConflict(kind, AccessKind(other)) ? others[other] : 0;
  return own != 0 && rivals != 0 && !std::has_single_bit(own | rivals);
}

} // namespace

ConflictFinder::ConflictFinder(const Program& program, const LaunchShape& launch,
                               const ValueTable& values, Fuel& fuel)
    : program(program), values(values), fuel(fuel), threadCount(launch.threadCount()),
      variableStarts{0} {
  for (uint32_t bytes : program.variableBytes) {
    variableBytes.push_back(bytes != 0 ? bytes : launch.dynamicLdsBytes);
    variableStarts.push_back(variableStarts.back() + (variableBytes.back() + 15) / 16 * 16);
  }
}

ConflictFinder::Access ConflictFinder::locate(const Event& event, const Value& pointer,
                                              const Value& bytes, const Threads& threads) {
  fuel.burn(threadCount);
  Access access = {.event = &event, .isExact = pointer.isExact && bytes.isExact};
  access.spans.reserve(threads.count());
  for (uint32_t thread = 0; thread < threadCount; ++thread) {
    uint64_t size = bytes[thread].high;
    if (!threads[thread] || size == 0)
      continue;
    uint32_t wave = 1U << thread / program.waveSize;
    access.waves |= wave;
    Range address = Arithmetic(64).add(pointer[thread], Range::of(event.offset));
    uint64_t variable = (address.low >> offsetBits) - 1;
    uint64_t origin = address.low >> offsetBits << offsetBits;
    if (variable >= variableBytes.size() || size > variableBytes[variable] ||
        address.high - origin > variableBytes[variable] - size) {
      access.strayWaves |= wave;
      continue;
    }
    Span span = {uint32_t(address.low - origin) + variableStarts[variable],
                 uint32_t(address.high - origin + size) + variableStarts[variable], wave};
    access.edges |= span.begin | span.end;
    access.extent = {std::min(access.extent.begin, span.begin),
                     std::max(access.extent.end, span.end), 0};
    access.spans.push_back(span);
  }
  return access;
}

ConflictFinder::AccessId ConflictFinder::add(const Event& event, ValueTable::Id pointer,
                                             ValueTable::Id bytes, const Threads& threads) {
  uint32_t threadSet = threadSets.try_emplace(threads, threadSets.size()).first->second;
  auto [entry, isNew] = accessIds.try_emplace({&event, pointer, bytes, threadSet}, accesses.size());
  if (!isNew)
    return entry->second;
  Access& access = accesses.emplace_back(locate(event, values[pointer], values[bytes], threads));

  // Joining a wave's spans keeps wide ranges cheap, and shows lanes of a store that may collide.
  bool mayCollide = access.strayWaves != 0 && threads.count() > size_t(std::popcount(access.waves));
  if (runtime::writes(event.kind) || !access.isExact)
    std::ranges::sort(access.spans, {},
                      [](Span span) { return uint64_t{span.wave} << 32 | span.begin; });
  size_t kept = 0;
  for (Span span : access.spans) {
    Span* last = kept != 0 ? &access.spans[kept - 1] : nullptr;
    if (last == nullptr || last->wave != span.wave || span.begin > last->end ||
        span.begin < last->begin) {
      access.spans[kept++] = span;
      continue;
    }
    mayCollide |= span.begin < last->end;
    last->end = std::max(last->end, span.end);
  }
  access.spans.resize(kept);

  bool sameEverywhere = event.storesConstant && values[pointer].bounds.isExact();
  if ((mayCollide && event.kind == AccessKind::Write && !sameEverywhere) ||
      (access.strayWaves != 0 && !event.checksOwnBounds))
    blame(access);
  proof.needsBoundsChecks |= access.strayWaves != 0;
  return entry->second;
}

void ConflictFinder::blame(const Access& access) {
  if (program.guardCount == 0)
    throw NoProof();
  proof.unproven.set(access.event->index % proof.unproven.size());
  blamesControlFlow |= access.isExact;
}

void ConflictFinder::checkAgainstLoad(AccessId id, AccessId loadId) {
  const Access &access = accesses[id], &load = accesses[loadId];
  fuel.burn(1);
  if (access.extent.end <= load.extent.begin || load.extent.end <= access.extent.begin)
    return;
  fuel.burn(access.spans.size() * load.spans.size() / 8);
  for (Span own : access.spans)
    for (Span pending : load.spans)
      if (own.begin < pending.end && pending.begin < own.end)
        blame(access);
}

void ConflictFinder::check(const std::vector<AccessId>& interval) {
  fuel.burn(interval.size());
  if (!checkedIntervals.insert(interval).second)
    return;

  Waves all{}, stray{};
  std::array<Span, 4> extents{};
  extents.fill({~0U, 0, 0});
  for (AccessId id : interval) {
    const Access& access = accesses[id];
    auto kind = classOf(access.event->kind);
    all[kind] |= access.waves;
    stray[kind] |= access.strayWaves;
    extents[kind] = {std::min(extents[kind].begin, access.extent.begin),
                     std::max(extents[kind].end, access.extent.end), 0};
  }

  std::vector<const Access*> suspects;
  for (AccessId id : interval) {
    const Access& access = accesses[id];
    AccessKind kind = access.event->kind;
    if (meets(kind, access.strayWaves, all) || meets(kind, access.waves, stray))
      blame(access);
    Waves near{};
    for (size_t other = 0; other < near.size(); ++other)
      if (extents[other].begin < access.extent.end && access.extent.begin < extents[other].end)
        near[other] = all[other];
    if (meets(kind, access.waves, near))
      suspects.push_back(&access);
  }
  compareSpans(suspects);
}

void ConflictFinder::compareSpans(const std::vector<const Access*>& suspects) {
  uint32_t edges = 16;
  for (const Access* access : suspects)
    edges |= access->edges;
  int shift = std::countr_zero(edges);
  granules.resize(std::max<size_t>(granules.size(), variableStarts.back() >> shift));

  auto forEachGranule = [&](auto visit) {
    for (const Access* access : suspects)
      for (Span span : access->spans) {
        fuel.burn(((span.end - span.begin) >> shift) / 8 + 1);
        for (uint32_t granule = span.begin >> shift; granule < span.end >> shift; ++granule)
          visit(*access, span.wave, granules[granule]);
      }
  };
  forEachGranule([](const Access& access, uint32_t wave, Waves& waves) {
    waves[classOf(access.event->kind)] |= wave;
  });
  forEachGranule([&](const Access& access, uint32_t wave, Waves& waves) {
    if ((waves[0] | waves[1] | waves[2] | waves[3]) != wave &&
        meets(access.event->kind, wave, waves))
      blame(access);
  });
  forEachGranule([](const Access&, uint32_t, Waves& waves) { waves = {}; });
}

} // namespace ldsrace::proof
