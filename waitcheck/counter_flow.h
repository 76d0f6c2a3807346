// Follows outstanding memory operations along every path, to the first instruction that needs each.
#pragma once

#include "waitcheck/footprints.h"
#include "waitcheck/graph.h"
#include "waitcheck/result.h"

namespace ldsrace::waitcheck {

struct Hazards {
  std::vector<Finding> findings;
  std::vector<Gap> gaps;
  /// The addresses of all producers, in order, with those that a finding about another hides.
  std::vector<uint64_t> culprits;
  /// The blocks of the plain graph whose branches one of those may be outstanding at.
  std::vector<BlockId> crossedBranches;
  /// Without footprints: whether an LDS access is outstanding where its bytes may matter.
  bool needsFootprints = false;
  /// With footprints: operations were lumped together, so not all culprits are known.
  bool isCrowded = false;

  [[nodiscard]] bool isClean() const { return findings.empty() && gaps.empty(); }
};

/// Runs the counter dataflow. Given the footprints of an unrolled graph it finds LDS conflicts, and
/// otherwise register hazards.
Hazards findHazards(const Graph& graph, const Routine& routine, Footprints* footprints);

} // namespace ldsrace::waitcheck
