// What the observer works out once for each sim::CodeSpan, and what it remembers there.
#pragma once

#include "runtime/layout.h"
#include "simulator/observer.h"
#include "simulator/observers/code.h"

namespace ldsrace::observer {

using runtime::maxWaves;

struct Shape;

struct Span {
  /// An instruction that may touch LDS.
  struct LdsSite {
    uint32_t address = 0;
    /// Its place among a wave's guesses.
    uint16_t guess = 0;
    /// It shares that with an earlier one whose addresses it repeats, apart from the offset.
    bool repeats = false;
  };

  Span(Code& code, const sim::CodeSpan& key);

  /// The vector memory operations that come before that address. `flat_` ones finish in any order,
  /// so they say nothing about others and do not count.
  [[nodiscard]] uint32_t vectorMemoryBefore(uint32_t address) const;

  uint32_t vectorMemoryCount = 0;
  uint16_t guessesPerWave = 0;
  /// What the first instruction leaves outstanding. Issue stalls before the counter overflows.
  uint8_t vmcnt = isa::WaitCounts::maxVm;
  bool indexesRegisters = false;
  std::vector<LdsSite> ldsSites;
  /// The shapes that the accesses of each wave had last time.
  std::vector<Shape*> guesses;
  /// Those that are not skipped.
  std::vector<const Op*> ops;
  /// EXEC when each wave was last here.
  std::array<uint64_t, maxWaves> lanes{};

private:
  void findLdsSites();
};

} // namespace ldsrace::observer
