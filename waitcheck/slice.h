// Finds the instructions that LDS addresses and branch conditions depend on.
#pragma once

#include "waitcheck/graph.h"

namespace ldsrace::waitcheck {

struct LiveRegisters {
  RegisterSet forAddresses;
  /// Includes those for addresses.
  RegisterSet forAnything;
  /// Read after a change of EXEC, so perhaps in lanes that a write here leaves alone.
  RegisterSet inOtherLanes;

  LiveRegisters& operator|=(const LiveRegisters& other);
  bool operator==(const LiveRegisters&) const = default;
};

struct SliceStep {
  const Step* step = nullptr;
  bool keepsInactiveLanes = false;
};

struct BlockSlice {
  LiveRegisters liveOnEntry;
  /// Those that write a live register, may touch LDS, or call.
  std::vector<SliceStep> steps;
};

/// One for each block.
std::vector<BlockSlice> sliceGraph(const Graph& graph);

} // namespace ldsrace::waitcheck
