// What makes a device's atomics atomic. A locked host instruction for each lane would cost several
// times more than the rest of the work, so an instruction takes one lock for all its lanes in a
// page, and then uses ordinary loads and stores. Stores that other workgroups may race with by
// right (those with `sc1`) take the lock too. Only system-scope atomics, which the host may meet,
// need more.
#pragma once

#include "simulator/exec/lanes.h"

#include <atomic>
#include <thread>

namespace ldsrace::sim {

class PageLock {
public:
  static constexpr u64 pageBytes = 4096;

  explicit PageLock(const void* address)
      : isHeld(slots[reinterpret_cast<u64>(address) / pageBytes % slots.size()].isHeld) {
    constexpr unsigned spinsBeforeYielding = 1000;
    while (isHeld.exchange(true, std::memory_order_acquire))
      for (unsigned spins = 0; isHeld.load(std::memory_order_relaxed); ++spins)
        if (spins > spinsBeforeYielding)
          std::this_thread::yield();
  }
  PageLock(const PageLock&) = delete;
  PageLock& operator=(const PageLock&) = delete;
  ~PageLock() { isHeld.store(false, std::memory_order_release); }

private:
  struct alignas(64) Slot {
    std::atomic<bool> isHeld;
  };

  /// A prime number of them, since arrays are often a power of two apart.
  static inline std::array<Slot, 1021> slots;
  std::atomic<bool>& isHeld;
};

} // namespace ldsrace::sim
