// Decides quickly whether any two waves made conflicting accesses. Nearly always none did, and then
// nobody needs to know which access touched which byte.
#pragma once

#include "simulator/observers/record.h"

namespace ldsrace::observer {

/// The least that covers all that were added.
struct Range {
  void add(Range other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
  [[nodiscard]] bool empty() const { return end == 0; }

  uint32_t begin = UINT32_MAX;
  uint32_t end = 0;
};

class Screen {
public:
  void reset(uint32_t ldsBytes);
  /// The granules in which two waves conflict. Where they do, it may name others as well.
  /// `written` covers the bytes of all records that write.
  uint64_t findConflicts(std::span<const Record> records, Range written);

private:
  /// The granules that two waves touch, in ways that may conflict.
  uint64_t findContested(std::span<const Record> records, Range writtenBytes);
  /// Returns false if no two of them can conflict.
  bool findCandidates(uint64_t contested);
  /// Returns granules in which the wave conflicts with those before it.
  uint64_t addWave(std::span<const Record* const> records, Range& usedWords);

  Granules granules;
  /// The accesses that may still conflict.
  llvm::SmallVector<const Record*, 0> nearWrites;
  std::array<llvm::SmallVector<const Record*, 0>, maxWaves> candidates;

  // A bit for each byte of LDS. All are zero between calls.

  /// What one wave reads, updates atomically, and writes otherwise.
  std::array<std::vector<uint64_t>, 3> own;
  /// Where a read or an atomic update would conflict with the waves before it.
  std::vector<uint64_t> againstReads;
  std::vector<uint64_t> againstUpdates;
};

} // namespace ldsrace::observer
