#include "simulator/address_space.h"

#include <llvm/Support/MathExtras.h>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

namespace ldsrace::sim {

/// From this size on, the kernel's zero pages are cheaper than writing zeros.
static constexpr size_t mappingThreshold = size_t{256} * 1024;
static constexpr size_t hugePageBytes = size_t{2} << 20;
static constexpr size_t alignment = 256;
/// Follows each allocation, so that running off its end never lands in a neighbour.
static constexpr size_t redZone = 256;

AddressSpace::~AddressSpace() {
  for (const auto& [address, entry] : entries)
    release(address, entry);
}

void AddressSpace::release(uint64_t address, const Entry& entry) {
  if (entry.owner == Owner::Heap)
    std::free(reinterpret_cast<void*>(address));
  else if (entry.owner != Owner::Caller)
    munmap(reinterpret_cast<void*>(address), entry.size + redZone);
}

void* AddressSpace::allocate(size_t bytes, bool isWatchable) {
  if (bytes > SIZE_MAX / 2)
    return nullptr;
  const Owner owner = isWatchable                ? Owner::SharedMapping
                      : bytes < mappingThreshold ? Owner::Heap
                                                 : Owner::Mapping;
  void* pointer = nullptr;
  if (owner == Owner::Heap) {
    const size_t padded = llvm::alignTo(bytes + redZone, alignment);
    pointer = std::aligned_alloc(alignment, padded);
    if (!pointer)
      return nullptr;
    std::memset(pointer, 0, padded);
  } else {
    pointer = mmap(nullptr, bytes + redZone, PROT_READ | PROT_WRITE,
                   (isWatchable ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pointer == MAP_FAILED)
      return isWatchable ? allocate(bytes) : nullptr;
  }
  const std::unique_lock lock(mutex);
  entries[reinterpret_cast<uint64_t>(pointer)] = {bytes, owner};
  return pointer;
}

// A shared mapping keeps its contents when its pages leave the page table, and the next touch, even
// by a system call, brings them back. See Linux's Documentation/admin-guide/mm/pagemap.rst.
bool AddressSpace::wasTouched(const void* pointer) const {
  constexpr uint64_t presentOrSwapped = uint64_t{3} << 62;
  static const int pageMap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  const std::shared_lock lock(mutex);
  const auto found = entries.find(reinterpret_cast<uint64_t>(pointer));
  if (found == entries.end() || found->second.owner != Owner::SharedMapping)
    return true;
  const auto& [address, entry] = *found;
  const auto pageSize = static_cast<uint64_t>(getpagesize());
  std::vector<uint64_t> pages(llvm::divideCeil(entry.size, pageSize));
  const auto bytes = static_cast<ssize_t>(pages.size() * sizeof(uint64_t));
  if (pread(pageMap, pages.data(), bytes,
            static_cast<off_t>(address / pageSize * sizeof(uint64_t))) == bytes &&
      std::ranges::none_of(pages, [](uint64_t page) { return (page & presentOrSwapped) != 0; }))
    return false;
  madvise(reinterpret_cast<void*>(address), entry.size, MADV_DONTNEED);
  return true;
}

bool AddressSpace::free(void* pointer) {
  const std::unique_lock lock(mutex);
  const auto found = entries.find(reinterpret_cast<uint64_t>(pointer));
  if (found == entries.end() || found->second.owner == Owner::Caller)
    return false;
  ++removals;
  release(found->first, found->second);
  entries.erase(found);
  return true;
}

bool AddressSpace::addHostRange(const void* pointer, size_t bytes) {
  const auto begin = reinterpret_cast<uint64_t>(pointer);
  const std::unique_lock lock(mutex);
  const auto after = entries.lower_bound(begin + bytes);
  if (after != entries.begin() && std::prev(after)->first + std::prev(after)->second.size > begin)
    return false;
  return entries.emplace(begin, Entry{bytes, Owner::Caller}).second;
}

bool AddressSpace::removeHostRange(const void* pointer) {
  const std::unique_lock lock(mutex);
  const auto found = entries.find(reinterpret_cast<uint64_t>(pointer));
  if (found == entries.end() || found->second.owner != Owner::Caller)
    return false;
  ++removals;
  entries.erase(found);
  return true;
}

std::optional<AddressRange> AddressSpace::find(uint64_t address) const {
  const std::shared_lock lock(mutex);
  const auto after = entries.upper_bound(address);
  if (after == entries.begin())
    return std::nullopt;
  const AddressRange range{std::prev(after)->first, std::prev(after)->second.size};
  return range.contains(address, 1) ? std::optional(range) : std::nullopt;
}

bool AddressSpace::isInMapping(uint64_t begin, size_t bytes) const {
  const std::shared_lock lock(mutex);
  const auto after = entries.upper_bound(begin);
  if (after == entries.begin())
    return false;
  const auto& [address, entry] = *std::prev(after);
  return entry.owner == Owner::Mapping && AddressRange{address, entry.size}.contains(begin, bytes);
}

/// Only these bytes are known to be needed. Elsewhere one touch must not cost a huge page.
void AddressSpace::copy(void* to, const void* from, size_t bytes) const {
  const auto begin = reinterpret_cast<uint64_t>(to);
  const uint64_t firstPage = llvm::alignTo(begin, hugePageBytes);
  const uint64_t pagesEnd = llvm::alignDown(begin + bytes, hugePageBytes);
  if (firstPage < pagesEnd && isInMapping(begin, bytes))
    madvise(reinterpret_cast<void*>(firstPage), pagesEnd - firstPage, MADV_HUGEPAGE);
  std::memmove(to, from, bytes);
}

void AddressSpace::fill(void* pointer, uint8_t value, size_t bytes) const {
  const auto begin = reinterpret_cast<uint64_t>(pointer);
  if (value != 0 || bytes < mappingThreshold || !isInMapping(begin, bytes)) {
    std::memset(pointer, value, bytes);
    return;
  }
  const auto pageSize = static_cast<uint64_t>(getpagesize());
  const uint64_t firstPage = llvm::alignTo(begin, pageSize);
  const uint64_t pagesEnd = llvm::alignDown(begin + bytes, pageSize);
  std::memset(pointer, 0, firstPage - begin);
  std::memset(reinterpret_cast<void*>(pagesEnd), 0, begin + bytes - pagesEnd);
  // Locked pages cannot be returned.
  if (madvise(reinterpret_cast<void*>(firstPage), pagesEnd - firstPage, MADV_DONTNEED) != 0)
    std::memset(reinterpret_cast<void*>(firstPage), 0, pagesEnd - firstPage);
}

} // namespace ldsrace::sim
