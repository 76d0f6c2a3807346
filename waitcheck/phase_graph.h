// Makes a graph of the phases that the search in phases.cpp has found.
#pragma once

#include "waitcheck/phases.h"

#include <deque>

namespace ldsrace::waitcheck {

using PhaseId = uint32_t;

/// A block, as some paths come to it.
struct Phase {
  /// Steps in order, each with the value that it is known to give.
  using Fields = llvm::SmallVector<std::pair<const Step*, uint32_t>, 0>;

  BlockId original = 0;
  /// The index of a successor of the block, and its phase. A successor may have none, or several.
  llvm::SmallVector<std::pair<unsigned, PhaseId>, 2> edges;
  Fields fields;
};

/// The entries of `functions` are phases. The result is as in Phased.
std::optional<Graph> buildPhaseGraph(const Graph& graph, const std::deque<Phase>& phases,
                                     std::vector<Function> functions,
                                     llvm::ArrayRef<BranchUse> branches);

} // namespace ldsrace::waitcheck
