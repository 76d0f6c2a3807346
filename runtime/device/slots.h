// Gives each running workgroup a shadow slot, and takes it back.
//
// The pool is a hash table, keyed by launch and workgroup. So any function can find its slot with
// no extra argument and no LDS of its own, and a launch stays as valid as it was. A pool has more
// slots than the device holds workgroups, so no workgroup waits for another.
#pragma once

#include "runtime/device/load_progress.h"

namespace ldsrace::runtime {

inline uint32_t threadCount(const target::Position& here) {
  return here.groupSize[0] * here.groupSize[1] * here.groupSize[2];
}

inline uint32_t waveCount(const target::Position& here) {
  return (threadCount(here) + target::waveSize - 1) / target::waveSize;
}

class SlotSearch {
public:
  SlotSearch(const Context& context, Pool& pool, const target::Position& here)
      : pool(pool),
        // HIP allows 2^31 workgroups in x, and 2^16 in y and in z.
        group(1 + (uint64_t{here.groupId[2]} << 47 | uint64_t{here.groupId[1]} << 31 |
                   here.groupId[0])),
        owner(here.dispatch << 22 | scatter(group, 1U << 22)),
        start(scatter(group + here.dispatch * 0x10001, likelySlots(context, pool, here))) {}

  [[nodiscard]] uint64_t claim() const {
    for (uint32_t probe = 0;; probe = (probe + 1) % pool.slotCount) {
      Slot& slot = slotAt(probe);
      if (target::Device::compareAndSwap<__ATOMIC_ACQUIRE>(slot.owner, 0, owner) != 0)
        continue;
      if (probe != 0)
        target::Device::raise(pool.longestProbe, probe);
      target::Device::store(slot.group, group);
      return uint64_t(&slot);
    }
  }

  /// Returns 0 if the workgroup has no slot.
  [[nodiscard]] uint64_t find() const {
    for (uint32_t probe = 0;; ++probe) {
      Slot& slot = slotAt(probe);
      if (target::Device::load(slot.owner) == owner && target::Device::load(slot.group) == group)
        return uint64_t(&slot);
      if (probe >= target::Device::load(pool.longestProbe))
        return 0;
    }
  }

private:
  /// Fewer large workgroups fit on the device. Starting among fewer slots keeps those in the cache.
  static uint32_t likelySlots(const Context& context, const Pool& pool,
                              const target::Position& here) {
    uint32_t resident = context.residentWaves >> (31 - __builtin_clz(waveCount(here)));
    return smaller(resident + resident / 2, pool.slotCount);
  }

  [[nodiscard]] Slot& slotAt(uint32_t probe) const {
    uint32_t index = start + probe;
    index -= index < pool.slotCount ? 0 : pool.slotCount;
    return global<Slot>(pool.slots + index * pool.slotBytes());
  }

  Pool& pool;
  uint64_t group;
  uint64_t owner;
  uint32_t start;
};

/// Run by the first wave, while the others wait.
inline void openSlot(Context& context, Pool& pool, const FunctionRecord& kernel,
                     const target::Position& here) {
  uint64_t address = 0;
  if (here.thread == 0)
    address = SlotSearch(context, pool, here).claim();
  target::gatherWave();
  auto& slot = global<Slot>(target::fromLeader(address));

  slot.context = uint64_t(&context);
  slot.kernelId = kernel.kernelId;
  slot.firstVariable = kernel.firstVariable;
  for (int axis = 0; axis < 3; ++axis) {
    slot.groupId[axis] = here.groupId[axis];
    slot.groupSize[axis] = here.groupSize[axis];
  }
  slot.wordCount = pool.wordCount;
  slot.liveWaves = slot.waveCount = waveCount(here);
  if (target::ballot(slot.endTime >= context.timeLimit / 2) != 0) [[unlikely]]
    forgetEverything(slot);
  target::gatherWave();
  slot.startTime = slot.endTime + 1;
}

inline void startWave(Wave& wave, const Slot& slot, const target::Position& here,
                      uint32_t features) {
  uint32_t start = slot.startTime;
  wave.slot = uint64_t(&slot);
  wave.nodes = nodeOf(slot, 0);
  wave.index = here.thread / target::waveSize;
  wave.features = features;
  wave.ldsBytes = here.ldsBytes;
  wave.quickBytes = hasVectorClock(wave) ? 0 : here.ldsBytes;
  wave.time = start;
  wave.barriers = 0;
  wave.liveLanes = smaller(threadCount(here) - wave.index * target::waveSize, target::waveSize);
  if (target::ballot(hasVectorClock(wave)) == 0)
    return;
  wave.releaseFenceInterval = 0;
  wave.nextLoad = start;
  wave.atBarrier[0] = wave.now = {.issued = start};
  // For all waves, because the slot may hold accesses of a larger workgroup.
  shareAmongLanes(maxWaves * Clock::PartCount, [&](uint32_t i) {
    wave.known.times[i] = wave.settled.times[i] = start;
    wave.acquirable.times[i] = 0;
  });
  makeCheckpoint(wave, 0);
}

/// The last wave to end frees the slot.
inline void endWave(Wave& wave) {
  uint32_t latest = wave.time;
  if (target::ballot(hasVectorClock(wave)) != 0) {
    retireEverything(wave); // As s_endpgm does.
    bringToBarrier(wave);
    latest = larger(wave.time, wave.now.issued);
  }
  target::reconverge();
  if (!target::isLeader())
    return;
  Slot& slot = slotOf(wave);
  target::Workgroup::raise(slot.endTime, latest);
  if (target::Workgroup::add<__ATOMIC_ACQ_REL>(slot.liveWaves, -1U) == 1) {
    target::Device::store(slot.group, 0);
    target::Device::store<__ATOMIC_RELEASE>(slot.owner, 0);
  }
}

} // namespace ldsrace::runtime
