// Proves, for one launch, that access sites can neither race nor go out of bounds in any workgroup
// and for any data. It never finds a race: what it cannot prove is checked as the kernel runs.
#pragma once

#include "runtime/layout.h"
#include "runtime/proof/program.h"

#include <bitset>
#include <compare>

namespace ldsrace::proof {

struct LaunchShape {
  std::array<uint32_t, 3> groupCount{};
  std::array<uint32_t, 3> groupSize{};
  uint32_t dynamicLdsBytes = 0;
  std::vector<uint64_t> inputs; ///< As the Program lists them.

  [[nodiscard]] uint64_t threadCount() const {
    return uint64_t{groupSize[0]} * groupSize[1] * groupSize[2];
  }
  auto operator<=>(const LaunchShape&) const = default;
};

struct Proof {
  /// By guard. Guards that are further apart than this set is long share a bit.
  std::bitset<runtime::guardBits> unproven;
  /// Some proven site may be out of bounds, which it notices by itself.
  bool needsBoundsChecks = false;

  static Proof ofNothing() { return {.unproven = ~decltype(unproven)()}; }
  [[nodiscard]] bool isComplete() const { return unproven.none() && !needsBoundsChecks; }
};

Proof prove(const Program& program, const LaunchShape& launch);

} // namespace ldsrace::proof
