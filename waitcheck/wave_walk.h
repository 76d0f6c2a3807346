// Walks two waves from barrier to barrier in step, from each branch that may part them.
#pragma once

#include "waitcheck/control_slice.h"

namespace ldsrace::waitcheck {

/// Two waves at barriers. Several meetings may differ only in what is known of their registers.
struct Meeting {
  std::array<BlockId, 2> blocks{};
  /// One copy of the branch that parted them, which stands for all that are like it.
  BlockId parting = 0;
  /// For each wave, the blocks at which its way on stops: at a barrier, with none ahead, or where
  /// the two are as one again.
  std::array<llvm::SmallVector<BlockId, 2>, 2> onward;
};

struct WaveWalk {
  std::vector<Meeting> meetings;
  /// The partings after which a wave may end while the other has barriers left.
  llvm::DenseSet<BlockId> unevenPartings;
  /// A parting from which the waves could not be followed, if there is one. Nothing else is then
  /// set.
  std::optional<BlockId> lostAfter;
};

WaveWalk walkWaves(const Graph& graph, const Graph& plain, llvm::ArrayRef<ControlBlock> control,
                   Origins& origins);

} // namespace ldsrace::waitcheck
