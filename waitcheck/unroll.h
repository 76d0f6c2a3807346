// Copies blocks until each copy has one value for each LDS address, and drops the branches that
// those values rule out. A double-buffered loop becomes two iterations.
#pragma once

#include "waitcheck/footprints.h"
#include "waitcheck/slice.h"

namespace ldsrace::waitcheck {

struct UnrollRequest {
  const Graph& graph;
  const Routine& routine;
  llvm::ArrayRef<BlockSlice> slices;
  /// By block: the steps that its copies are to have. They must include all that use a counter,
  /// wait or call.
  llvm::ArrayRef<llvm::ArrayRef<Step>> steps;
  /// Also keep apart paths that differ only in what branches test. Slower, and more exact.
  bool separatesConditions = false;
};

/// Every execution of the original graph is a path of the result, which points into the original.
Graph unroll(const UnrollRequest& request, ThreadValues& values, Footprints& footprints);

} // namespace ldsrace::waitcheck
