// Publishes findings to the host: the first occurrence in full, and after that only a count.
#pragma once

#include "runtime/device/support.h"

namespace ldsrace::runtime {

/// Names a finding. The order of the two sites depends on the schedule, so it is left out.
inline uint64_t findingKey(FindingKind kind, uint32_t kernelId, uint32_t site, uint32_t otherSite) {
  uint64_t head = kernelId << 4 | static_cast<uint32_t>(kind);
  return (head << siteBits | smaller(site, otherSite)) << siteBits | larger(site, otherSite);
}

/// `describe` fills in the finding, if it is new. One lane speaks for all that have the same key,
/// because the buffer is across the bus.
template <typename Describe>
void publish(const Context& context, uint64_t ownKey, Describe describe) {
  using target::System;
  auto& buffer = global<FindingBuffer>(context.findings);
  uint32_t occurrences = 0;
  forEachDistinct(ownKey, [&](uint64_t, uint64_t lanes) {
    if (target::lane() == uint32_t(__builtin_ctzll(lanes)))
      occurrences = __builtin_popcountll(lanes);
  });
  if (occurrences == 0)
    return;

  uint32_t bucket = scatter(ownKey, FindingBuffer::bucketCount);
  uint64_t seen = 0;
  for (;; bucket = (bucket + 1) % FindingBuffer::bucketCount) {
    seen = System::load(buffer.keys[bucket]);
    if (seen == 0) {
      if (System::load(buffer.size) > FindingBuffer::capacity)
        return;
      seen = System::compareAndSwap(buffer.keys[bucket], 0, ownKey);
    }
    if (seen == 0 || seen == ownKey)
      break;
    if (System::load(buffer.size) >= FindingBuffer::bucketCount)
      return;
  }
  System::add(buffer.counts[bucket], occurrences);
  if (seen == ownKey)
    return;

  uint32_t index = System::add(buffer.size, 1);
  if (index >= FindingBuffer::capacity)
    return;
  RawFinding& finding = buffer.findings[index];
  finding.bucket = bucket;
  describe(finding);
  System::store<__ATOMIC_RELEASE>(finding.complete, 1);
}

/// `wave` is any wave of the workgroup; none can pass a barrier while this one is reporting.
inline void describeAccess(RawAccess& out, const Wave& wave, Cell access, uint32_t bytes) {
  const Wave& accessor = slotOf(wave).waves[access.wave()];
  out = {.site = access.site(),
         .kind = access.kind(),
         .bytes = bytes,
         .wave = access.wave(),
         .thread = access.wave() * target::waveSize + access.lane(),
         .barrierSite = wave.barriers == 0 ? 0 : accessor.barrierSites[wave.barriers & 1]};
}

/// Reports the calling lane's access `later`, of `bytes` bytes, and the access that it meets at
/// `address`. A finding about one access gives it twice.
inline void report(const Wave& wave, FindingKind kind, Cell earlier, Cell later, uint32_t address,
                   uint32_t bytes) {
  const Slot& slot = slotOf(wave);
  uint64_t key = findingKey(kind, slot.kernelId, earlier.site(), later.site());
  publish(contextOf(wave), key, [&](RawFinding& finding) {
    finding.kind = kind;
    finding.kernelId = slot.kernelId;
    for (int axis = 0; axis < 3; ++axis) {
      finding.groupId[axis] = slot.groupId[axis];
      finding.groupSize[axis] = slot.groupSize[axis];
    }
    finding.ldsBytes = wave.ldsBytes;
    finding.address = address;
    describeAccess(finding.earlier, wave, earlier, 0);
    describeAccess(finding.later, wave, later, bytes);
    finding.loadPosition = earlier.time();
    finding.loadProgress = earlier.wave() == wave.index
                               ? wave.now
                               : slot.waves[earlier.wave()].atBarrier[wave.barriers & 1];
  });
}

/// Says that something at `site`, which may be 0, went unchecked.
inline void reportGap(const Context& context, uint32_t kernelId, FindingKind kind, uint32_t site) {
  publish(context, findingKey(kind, kernelId, site, site), [&](RawFinding& finding) {
    finding.kind = kind;
    finding.kernelId = kernelId;
    finding.earlier.site = finding.later.site = site;
  });
}

inline void reportGap(const Wave& wave, FindingKind kind, uint32_t site = 0) {
  reportGap(contextOf(wave), slotOf(wave).kernelId, kind, site);
}

} // namespace ldsrace::runtime
