// Finds the instructions that LDS addresses and branch conditions depend on.
#pragma once

#include "waitcheck/other_lanes.h"
#include "waitcheck/predicates.h"

#include <llvm/ADT/DenseSet.h>

namespace ldsrace::waitcheck {

struct LiveRegisters {
  RegisterSet all;
  /// Those whose values tell the copies of a block apart.
  RegisterSet keys;
  OtherLanes otherLanes;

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
  bool writesKey = false;
};

struct SliceRequest {
  enum class Goal : uint8_t {
    Paths,     ///< For one wave, whose ids and EXEC are not known.
    Addresses, ///< Of LDS accesses.
    Indices,   ///< Of indexed registers.
  };

  Goal goal = Goal::Paths;
  bool wantsPredicates = false;
  /// Whether the v_readfirstlane at a place of the plain graph may read an inactive lane.
  std::function<bool(StepPlace)> mayReadInactiveLane;
  /// Calls to inert functions matter only if a hazard was seen in one.
  bool wantsInertCalls = false;
  /// The blocks of the plain graph whose conditions are to be keys.
  llvm::DenseSet<BlockId> decisiveBranches;
  /// Those whose conditions are not to be predicates.
  llvm::DenseSet<BlockId> unsharedTests;

  [[nodiscard]] bool wantsAddresses() const { return goal == Goal::Addresses; }
  [[nodiscard]] bool wants(const Graph& graph, Callees callees) const;
};

/// The slice of the plain graph also serves any graph of copies of its blocks.
struct GraphSlice {
  std::vector<BlockSlice> blocks;
  bool isOfPlainGraph = true;

  [[nodiscard]] BlockId indexOf(const Graph& graph, BlockId id) const {
    return isOfPlainGraph ? graph.blocks[id].original : id;
  }
  [[nodiscard]] const BlockSlice& of(const Graph& graph, BlockId id) const {
    return blocks[indexOf(graph, id)];
  }
};

GraphSlice sliceGraph(const Graph& graph, const SliceRequest& request);

} // namespace ldsrace::waitcheck
