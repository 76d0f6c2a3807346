// What one wave has outstanding at its barrier is passed to the code after the other's, but only
// along the paths that the other can then take. If the waves could not be followed, any two
// barriers may meet.
#include "waitcheck/meetings.h"

#include "waitcheck/wave_walk.h"
#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

namespace ldsrace::waitcheck {
namespace {

/// In place of a barrier, for a wave that reaches no more.
constexpr BlockId theEnd = UINT32_MAX;
constexpr size_t maxBarriersAhead = 256;

class Pairing {
public:
  explicit Pairing(Graph& graph) : graph(graph), ahead(graph.blocks.size()) {}

  void pair(const WaveWalk& walk, llvm::ArrayRef<ControlBlock> control) {
    struct Partner {
      BlockId parting = 0;
      bool isSure = false;
      std::set<BlockId> next; ///< The barriers that it may go on to.
    };
    if (!findBarriersAhead())
      return pairAll(walk.meetings.front().parting);
    std::map<BlockId, std::map<BlockId, Partner>> partners;
    for (const Meeting& meeting : walk.meetings)
      for (unsigned other : {0, 1}) {
        Partner& partner = partners[meeting.blocks[1 - other]][meeting.blocks[other]];
        bool partsKnownWaves = control[meeting.parting].fork == Fork::Parts;
        if (partsKnownWaves || partner.next.empty())
          partner.parting = meeting.parting;
        partner.isSure |= partsKnownWaves && !walk.unevenPartings.contains(meeting.parting);
        for (BlockId stop : meeting.onward[other])
          partner.next.insert(ahead[stop].begin(), ahead[stop].end());
      }
    for (const auto& [own, others] : partners)
      for (const auto& [other, partner] : others) {
        bool isSure =
            partner.isSure || (others.size() == 1 && control[partner.parting].fork == Fork::Parts);
        Block::Resumption resumption{
            onlyTowards(partner.next, graph.blocks[other].successors.front()),
            isSure ? 0 : graph.blocks[partner.parting].steps.back().address};
        graph.blocks[own].otherWavesResume.push_back(resumption);
      }
  }

  /// By way of one new block, so that the graph stays small.
  void pairAll(BlockId parting) {
    Block::Resumption resumption{static_cast<BlockId>(graph.blocks.size()),
                                 graph.blocks[parting].steps.back().address};
    Block anywhere{.function = graph.blocks[parting].function};
    for (auto [id, block] : llvm::enumerate(graph.blocks))
      if (block.entersUnseenCode())
        anywhere.successors.push_back(id);
    for (Block& block : graph.blocks)
      if (block.endsInBarrier()) {
        llvm::append_range(anywhere.successors, block.successors);
        block.otherWavesResume.push_back(resumption);
      }
    graph.blocks.push_back(std::move(anywhere));
  }

private:
  /// Gives up if too many can come next.
  bool findBarriersAhead() {
    std::vector<llvm::SmallVector<BlockId, 2>> predecessors(graph.blocks.size());
    BackwardWorklist worklist;
    for (auto [id, block] : llvm::enumerate(graph.blocks)) {
      if (block.endsInBarrier() || block.successors.empty()) {
        ahead[id] = {block.endsInBarrier() ? static_cast<BlockId>(id) : theEnd};
        worklist.add(id);
        continue;
      }
      for (BlockId successor : block.successors)
        predecessors[successor].push_back(id);
    }
    while (!worklist.empty()) {
      BlockId id = worklist.take();
      for (BlockId predecessor : predecessors[id]) {
        llvm::SmallVector<BlockId, 4> both;
        std::ranges::set_union(ahead[predecessor], ahead[id], std::back_inserter(both));
        if (both.size() > maxBarriersAhead)
          return false;
        if (both.size() != std::exchange(ahead[predecessor], both).size())
          worklist.add(predecessor);
      }
    }
    return true;
  }

  /// The block `start`, or a copy of it from which only the paths to some barriers lead on.
  BlockId onlyTowards(const std::set<BlockId>& barriers, BlockId start) {
    std::vector<std::pair<BlockId, BlockId>> unfinished;
    auto copyOf = [&](BlockId id) {
      if (std::ranges::includes(barriers, ahead[id]))
        return id;
      auto [entry, isNew] = detours.try_emplace({id, barriers}, graph.blocks.size());
      if (isNew) {
        unfinished.emplace_back(id, entry->second);
        graph.blocks.push_back(Block(graph.blocks[id]));
      }
      return entry->second;
    };
    BlockId result = copyOf(start);
    while (!unfinished.empty()) {
      auto [id, copy] = unfinished.back();
      unfinished.pop_back();
      llvm::SmallVector<BlockId, 2> successors;
      for (BlockId successor : llvm::to_vector(graph.blocks[id].successors))
        if (llvm::any_of(ahead[successor], [&](BlockId each) { return barriers.contains(each); }))
          successors.push_back(copyOf(successor));
      graph.blocks[copy].successors = successors;
    }
    return result;
  }

  Graph& graph;
  /// By block: the barriers that can come next, in order.
  std::vector<llvm::SmallVector<BlockId, 4>> ahead;
  std::map<std::pair<BlockId, std::set<BlockId>>, BlockId> detours;
};

} // namespace

void pairBarriers(Graph& graph, const Graph& plain, Origins& origins) {
  std::vector<ControlBlock> control = sliceControl(graph, plain, origins);
  WaveWalk walk = walkWaves(graph, plain, control, origins);
  if (walk.lostAfter)
    Pairing(graph).pairAll(*walk.lostAfter);
  else if (!walk.meetings.empty())
    Pairing(graph).pair(walk, control);
}

} // namespace ldsrace::waitcheck
