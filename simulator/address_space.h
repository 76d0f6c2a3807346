// The memory that kernels may touch. A device pointer is a host address; the executor checks each
// access against the ranges listed here, so a stray one is diagnosed and never crashes the host.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <shared_mutex>

namespace ldsrace::sim {

struct AddressRange {
  uint64_t begin = 0;
  uint64_t size = 0;

  bool contains(uint64_t address, uint64_t bytes) const {
    return address - begin <= size && bytes <= size - (address - begin);
  }
};

/// All members may be called from any thread.
class AddressSpace {
public:
  AddressSpace() = default;
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;
  ~AddressSpace();

  /// Zeroed and aligned to at least 256 bytes. A page costs nothing until it is touched.
  /// Returns null if the host has no room.
  void* allocate(size_t bytes, bool isWatchable = false);
  /// Whether anything may have touched the allocation since the last call. True unless it is
  /// watchable.
  bool wasTouched(const void* pointer) const;
  /// False if `pointer` did not come from `allocate`. No running kernel may still use it.
  bool free(void* pointer);

  /// Lets kernels use memory that the caller owns. False if it overlaps a known range.
  bool addHostRange(const void* pointer, size_t bytes);
  bool removeHostRange(const void* pointer);

  /// The allocation or host range that holds `address`, with the size that was asked for.
  std::optional<AddressRange> find(uint64_t address) const;

  /// `memmove`, except that much of an allocation gets huge pages, which kernels then read faster.
  void copy(void* to, const void* from, size_t bytes) const;
  /// `memset`, except that zeroing much of an allocation returns its pages and touches none.
  void fill(void* pointer, uint8_t value, size_t bytes) const;

  /// Changes whenever a range goes away, so that results of `find` can be cached.
  uint64_t generation() const { return removals.load(std::memory_order_acquire); }

private:
  enum class Owner { Caller, Heap, Mapping, SharedMapping };
  struct Entry {
    size_t size;
    Owner owner;
  };

  /// Whether the bytes lie in an allocation that has pages of its own.
  bool isInMapping(uint64_t begin, size_t bytes) const;
  static void release(uint64_t address, const Entry& entry);

  mutable std::shared_mutex mutex;
  std::map<uint64_t, Entry> entries;
  std::atomic<uint64_t> removals = 0;
};

} // namespace ldsrace::sim
