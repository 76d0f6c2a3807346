// Finds the instructions that LDS addresses and branch conditions depend on.
#pragma once

#include "waitcheck/predicates.h"

#include <llvm/ADT/DenseSet.h>

namespace ldsrace::waitcheck {

struct LiveRegisters {
  RegisterSet all;
  /// Those whose values tell the copies of a block apart.
  RegisterSet keys;
  /// Read after a change of EXEC, so perhaps in lanes that a write here leaves alone.
  RegisterSet inOtherLanes;

  LiveRegisters& operator|=(const LiveRegisters& other);
  bool operator==(const LiveRegisters&) const = default;
};

struct SliceStep {
  const Step* step = nullptr;
  bool keepsInactiveLanes = false;
  uint32_t callIndex = 0; ///< In Block::calls.
};

struct BlockSlice {
  LiveRegisters liveOnEntry;
  /// Those that write a live register, and the LDS accesses and calls that are asked for.
  std::vector<SliceStep> steps;
  BlockPredicates predicates;
};

struct SliceRequest {
  /// Without addresses, nothing is assumed about threads or EXEC.
  bool wantsAddresses = false;
  bool wantsPredicates = false;
  /// Calls to inert functions matter only if a hazard was seen in one.
  bool wantsInertCalls = false;
  /// The blocks whose conditions are to be keys.
  llvm::DenseSet<BlockId> decisiveBranches;

  [[nodiscard]] bool wants(const Graph& graph, Callees callees) const;
};

/// One for each block.
std::vector<BlockSlice> sliceGraph(const Graph& graph, const SliceRequest& request);

} // namespace ldsrace::waitcheck
