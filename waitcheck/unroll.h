// Copies blocks until each copy has one value for each LDS address, and drops the branches that
// those values rule out. A double-buffered loop becomes two iterations.
#pragma once

#include "waitcheck/footprints.h"
#include "waitcheck/slice.h"

namespace ldsrace::waitcheck {

struct UnrollRequest {
  const Graph& graph;
  const Routine& routine;
  const SliceRequest& slicing;
  /// Of this graph or of the plain one.
  const GraphSlice& slices;
  /// By block of the plain graph: the steps that its copies are to have.
  llvm::ArrayRef<llvm::MutableArrayRef<Step>> steps;
  /// The addresses of the FLAT accesses that may go to LDS.
  const llvm::DenseSet<uint64_t>& flatLdsAccesses;
  /// As from findMaskArithmetic.
  const llvm::DenseSet<uint64_t>& maskArithmetic;
  /// A lane mask then decides a branch only if it does so however few lanes the wave has.
  bool allowsForPartialWaves = false;
  size_t blockLimit = SIZE_MAX;
};

struct Unrolled {
  /// Every execution of the original graph is a path of this one, which points into the original.
  Graph graph;
  /// Blocks of the plain graph whose branches might be decided if their conditions were keys.
  llvm::DenseSet<BlockId> blurredBranches;
};

/// Gives up at the request's limit.
std::optional<Unrolled> unroll(const UnrollRequest& request, ThreadValues& values,
                               Footprints& footprints);

} // namespace ldsrace::waitcheck
