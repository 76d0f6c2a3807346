// Decides quickly whether any two waves made conflicting accesses. Nearly always none did, and then
// nobody needs to know which access touched which byte.
#pragma once

#include "simulator/observers/record.h"

namespace ldsrace::observer {

class Screen {
public:
  void reset(uint32_t ldsBytes);
  /// The granules in which two waves conflict. Where they do, it may name others as well.
  uint64_t findConflicts(std::span<const Record> records);

private:
  /// For 64 bytes: what earlier waves did to them, by the kind of access that it conflicts with.
  struct Marks {
    uint64_t againstReads = 0;
    uint64_t againstAtomics = 0;
  };

  [[nodiscard]] bool conflictsWithMarks(const Record& record) const;
  void mark(const Record& record);

  Granules granules;
  std::vector<Marks> marks;
  std::array<std::vector<const Record*>, maxWaves> candidates;
};

} // namespace ldsrace::observer
