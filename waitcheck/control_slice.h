// The part of an unrolled graph that decides which barrier a wave comes to next.
#pragma once

#include "waitcheck/origins.h"

namespace ldsrace::waitcheck {

/// What a block's last instruction does to the waves that come to it.
enum class Fork : uint8_t {
  None,     ///< Its ways differ in nothing that bears on a barrier.
  Together, ///< Waves that came by the same path go the same way.
  Parts,    ///< Known waves go each way.
  MayPart,  ///< It depends on the wave, in a way that is not known.
};

struct ControlBlock {
  static constexpr BlockId nowhere = UINT32_MAX;

  /// No barrier lies ahead in its function.
  bool isLast = false;
  bool callsBarrier = false;
  Fork fork = Fork::None;
  /// The registers that forks of the kind Together depend on.
  RegisterSet live;
  /// The indices of the plain block's steps that write those, in order.
  llvm::SmallVector<uint32_t, 2> steps;
  /// The first block from here on that has a barrier, a fork or such a step, or that is last.
  BlockId next = nowhere;
};

/// One for each block of `graph`, whose blocks are copies of those of `plain`.
std::vector<ControlBlock> sliceControl(const Graph& graph, const Graph& plain, Origins& origins);

} // namespace ldsrace::waitcheck
