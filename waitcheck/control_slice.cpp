// One backward search finds both the registers that matter and the forks that do. A fork matters if
// its ways lead first to different blocks that matter, and then so does what it tests. Nothing ever
// stops mattering, so the search ends.
#include "waitcheck/control_slice.h"

#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

class ControlSlicer {
public:
  ControlSlicer(const Graph& graph, const Graph& plain, Origins& origins)
      : graph(graph), plain(plain), origins(origins), blocks(graph.blocks.size()),
        dependents(graph.findPredecessors()) {}

  std::vector<ControlBlock> run() && {
    findLastBlocks();
    for (auto [id, block] : llvm::enumerate(graph.blocks)) {
      forEachBarrierCallee(block, [&](BlockId entry) { dependents[entry].push_back(id); });
      worklist.add(id);
    }
    while (!worklist.empty())
      if (BlockId id = worklist.take(); visit(id))
        for (BlockId dependent : dependents[id])
          worklist.add(dependent);
    return std::move(blocks);
  }

private:
  void forEachBarrierCallee(const Block& block, auto visitEntry) const {
    for (Callees callees : block.calls)
      for (FunctionId id : callees)
        if (graph.functions[id].hasBarrier)
          visitEntry(graph.functions[id].entries.front());
  }

  void findLastBlocks() {
    std::vector<BlockId> stack;
    for (auto [id, block, own] : llvm::enumerate(graph.blocks, blocks)) {
      own.callsBarrier = block.entersUnseenCode();
      forEachBarrierCallee(block, [&](BlockId) { own.callsBarrier = true; });
      own.isLast = true;
      if (own.callsBarrier || block.endsInBarrier())
        stack.push_back(id);
    }
    while (!stack.empty()) {
      BlockId id = stack.back();
      stack.pop_back();
      if (std::exchange(blocks[id].isLast, false))
        llvm::append_range(stack, dependents[id]);
    }
  }

  /// Returns whether anything changed for the blocks before it.
  bool visit(BlockId id) {
    const Block& block = graph.blocks[id];
    ControlBlock& own = blocks[id];
    if (own.isLast)
      return std::exchange(own.next, id) != id;
    RegisterSet live;
    BlockId next = ControlBlock::nowhere;
    bool waysDiffer = false;
    for (BlockId successor : block.successors) {
      live |= blocks[successor].live;
      if (BlockId other = blocks[successor].next; other != ControlBlock::nowhere) {
        waysDiffer |= next != ControlBlock::nowhere && next != other;
        next = other;
      }
    }
    if (waysDiffer && own.fork == Fork::None)
      own.fork = block.wavesTaking                      ? Fork::Parts
                 : origins.variesByWave(block.original) ? Fork::MayPart
                                                        : Fork::Together;
    if (own.fork == Fork::Together)
      live |= origins.inputsOf({block.original, plain.blocks[block.original].steps.size() - 1});
    RegisterSet atEnd = live;
    passBack(block, own, live);
    while (block.turns > 1 && !atEnd.containsAll(live)) {
      live = atEnd |= live;
      passBack(block, own, live);
    }
    if (matters(id))
      next = id;
    live |= own.live;
    if (next == own.next && live == own.live)
      return false;
    if (next != own.next && own.next != ControlBlock::nowhere)
      forgetNextBefore(id);
    own.next = next;
    own.live = live;
    return true;
  }

  [[nodiscard]] bool matters(BlockId id) const {
    const ControlBlock& own = blocks[id];
    return own.fork != Fork::None || !own.steps.empty() || own.callsBarrier ||
           graph.blocks[id].endsInBarrier();
  }

  /// Otherwise a loop would bring the old answer round, and its exit would seem to matter.
  void forgetNextBefore(BlockId changed) {
    std::vector<BlockId> stack(dependents[changed].begin(), dependents[changed].end());
    while (!stack.empty()) {
      BlockId id = stack.back();
      stack.pop_back();
      if (matters(id) || blocks[id].next == ControlBlock::nowhere)
        continue;
      blocks[id].next = ControlBlock::nowhere;
      worklist.add(id);
      llvm::append_range(stack, dependents[id]);
    }
  }

  void passBack(const Block& block, ControlBlock& own, RegisterSet& live) {
    if (live.empty() && !own.callsBarrier)
      return;
    own.steps.clear();
    const Block& original = plain.blocks[block.original];
    bool needsEveryStep = live.overlaps(vectorRegisters);
    for (BackwardSteps cursor(original, original.steps.size()); cursor.retreat(needsEveryStep);) {
      size_t index = cursor.index();
      const Step& step = original.steps[index];
      if (step.has(isa::Calls)) {
        forEachBarrierCallee(block, [&](BlockId entry) { live |= blocks[entry].live; });
      } else if (live.isWrittenBy(*step.instruction)) {
        own.steps.push_back(index);
        for (isa::RegisterRange range : step.instruction->writes)
          live.remove(range);
        live |= origins.inputsOf({block.original, index});
      } else {
        continue;
      }
      needsEveryStep = live.overlaps(vectorRegisters);
    }
    std::ranges::reverse(own.steps);
  }

  const Graph& graph;
  const Graph& plain;
  Origins& origins;
  std::vector<ControlBlock> blocks;
  std::vector<llvm::SmallVector<BlockId, 2>> dependents;
  BackwardWorklist worklist;
};

} // namespace

std::vector<ControlBlock> sliceControl(const Graph& graph, const Graph& plain, Origins& origins) {
  return ControlSlicer(graph, plain, origins).run();
}

} // namespace ldsrace::waitcheck
