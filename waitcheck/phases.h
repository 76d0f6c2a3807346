// Drops the paths on which scalar comparisons contradict each other: a loop that ends after an odd
// number of iterations, say, followed by the epilogue for an even count.
#pragma once

#include "waitcheck/graph.h"

namespace ldsrace::waitcheck {

enum class BranchUse : uint8_t {
  None,
  AsEvidence, ///< Its test of SCC counts only if it involves a register that is needed anyway.
  ToDecide,
};

struct PhaseRequest {
  std::vector<BranchUse> branches; ///< By block.
  /// An instruction that takes a few bits or a small remainder from a count, as one that picks a
  /// buffer does, is to get its result as a constant where that is known.
  bool wantsFields = false;
  /// Leave out the runs in which a comparison meets a number that has wrapped.
  bool ignoresWraps = false;
};

struct Phased {
  /// Every execution of the original is a path of this, which points into it. There is none if it
  /// would decide nothing, or be much larger.
  std::optional<Graph> graph;
  /// The addresses of the branches at which runs were left out, in order.
  std::vector<uint64_t> ignoredWraps;
};

Phased splitByPhase(const Graph& graph, const PhaseRequest& request);

} // namespace ldsrace::waitcheck
