// Backward liveness in which an instruction's sources are live only if its result is.
#include "waitcheck/slice.h"

#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

using isa::RegisterRange;
using Shape = isa::Formula::Shape;

constexpr unsigned relevantTraits = isa::WritesScalar | isa::TouchesLds | isa::Calls;

class Slicer {
public:
  Slicer(const Graph& graph, const SliceRequest& request)
      : graph(graph), request(request), slices(graph.blocks.size()) {
    if (request.wantsPredicates)
      for (auto&& [slice, predicates, block] :
           llvm::zip(slices, findPredicates(graph), graph.blocks)) {
        slice.predicates = predicates;
        if (request.unsharedTests.contains(block.original))
          slice.predicates.tested = 0;
      }
  }

  std::vector<BlockSlice> run() && {
    std::vector<llvm::SmallVector<BlockId, 2>> dependents(graph.blocks.size());
    BackwardWorklist worklist;
    for (auto [id, block] : llvm::enumerate(graph.blocks)) {
      if (graph.functions[block.function].isInert)
        continue;
      worklist.add(id);
      for (BlockId successor : block.successors)
        dependents[successor].push_back(id);
      for (Callees callees : block.calls)
        for (FunctionId callee : callees)
          if (!graph.functions[callee].isInert)
            dependents[graph.functions[callee].entries.front()].push_back(id);
    }
    while (!worklist.empty())
      if (BlockId id = worklist.take(); visit(id))
        for (BlockId dependent : dependents[id])
          worklist.add(dependent);
    return std::move(slices);
  }

private:
  /// Returns whether more is live on entry.
  bool visit(BlockId id) {
    const Block& block = graph.blocks[id];
    BlockSlice& slice = slices[id];
    live = {};
    for (BlockId successor : block.successors)
      live |= slices[successor].liveOnEntry;
    if (block.isConditional())
      for (RegisterRange tested : block.steps.back().instruction->reads)
        use(tested, request.decisiveBranches.contains(block.original));
    if (slice.predicates.tested != 0)
      use({slice.predicates.tested, 1}, true);
    slice.predicates.killed.forEach([&](unsigned number) { kill({number, 1}); });

    scratch.clear();
    needsEveryStep =
        request.goal == SliceRequest::Goal::Indices || live.all.overlaps(vectorRegisters);
    auto callIndex = static_cast<uint32_t>(block.calls.size());
    for (const Step& step : llvm::reverse(block.steps)) {
      if (!step.has(relevantTraits) && !needsEveryStep)
        continue;
      const isa::Instruction& instruction = *step.instruction;
      bool writesLive = live.all.isWrittenBy(instruction);
      bool wantsAddress = request.wantsAddresses() && step.has(isa::TouchesLds);
      bool wantsIndex = request.goal == SliceRequest::Goal::Indices && instruction.isIndexed;
      slice.writesKey |= writesLive && live.keys.isWrittenBy(instruction);
      if (step.has(isa::Calls))
        call(step, block, --callIndex);
      else if (writesLive || wantsAddress || wantsIndex)
        scratch.push_back(
            {&step, writesLive &&
                        define(instruction,
                               {block.original, static_cast<size_t>(&step - block.steps.data())})});
      if (wantsIndex)
        use({isa::reg::m0, 1}, true);
      if (wantsAddress) {
        use(instruction.lds.address, true);
        use(isa::execMask, false);
      }
    }
    slice.steps.assign(scratch.rbegin(), scratch.rend());
    live |= slice.liveOnEntry;
    return std::exchange(slice.liveOnEntry, live) != live;
  }

  void call(const Step& step, const Block& block, uint32_t index) {
    Callees callees = block.calls[index];
    bool matters = request.wants(graph, callees) || live.all.isWrittenBy(*step.instruction);
    for (FunctionId id : callees) {
      const Function& callee = graph.functions[id];
      matters |= live.all.overlaps(callee.written);
      if (callee.written.overlaps(isa::execMask))
        live.otherLanes.add(live.all);
      if (!callee.isInert)
        live |= slices[callee.entries.front()].liveOnEntry;
      needsEveryStep |= !callee.isInert;
    }
    if (matters)
      scratch.push_back({&step, false, index});
  }

  /// Returns whether the instruction must keep what inactive lanes hold.
  bool define(const isa::Instruction& instruction, StepPlace place) {
    bool isKey = live.keys.isWrittenBy(instruction);
    bool isUnderstood = instruction.formula.shape != Shape::Unknown;
    live.otherLanes.passBack(instruction, live.all);
    bool keepsLanes = isUnderstood && llvm::any_of(instruction.writes, [&](RegisterRange range) {
                        return live.otherLanes.areRead(range);
                      });
    for (RegisterRange range : instruction.writes)
      if (!keepsLanes || !range.isVector())
        kill(range);
    if (!isUnderstood)
      return false;
    if (instruction.formula.syntax == isa::Formula::Syntax::DestinationIsB)
      use(instruction.destination, isKey);
    for (RegisterRange range : instruction.reads)
      use(range, isKey && range != isa::execMask);
    if (llvm::is_contained({Shape::ReadLane, Shape::SwapLanes}, instruction.formula.shape) ||
        (instruction.formula.shape == Shape::FirstLane && request.mayReadInactiveLane(place))) {
      RegisterSet sources;
      sources.add(instruction.reads);
      live.otherLanes.add(sources);
    }
    return keepsLanes;
  }

  void use(RegisterRange range, bool isKey) {
    needsEveryStep |= range.isVector();
    live.all.add(range);
    if (isKey)
      live.keys.add(range);
  }

  void kill(RegisterRange range) {
    live.all.remove(range);
    live.keys.remove(range);
    live.otherLanes.remove(range);
  }

  const Graph& graph;
  const SliceRequest& request;
  std::vector<BlockSlice> slices;
  LiveRegisters live;
  bool needsEveryStep = false; ///< Otherwise no vector register is live.
  std::vector<SliceStep> scratch;
};

} // namespace

LiveRegisters& LiveRegisters::operator|=(const LiveRegisters& other) {
  all |= other.all;
  keys |= other.keys;
  otherLanes |= other.otherLanes;
  return *this;
}

bool SliceRequest::wants(const Graph& graph, Callees callees) const {
  return wantsInertCalls || callees.empty() ||
         llvm::any_of(callees, [&](FunctionId id) { return !graph.functions[id].isInert; });
}

GraphSlice sliceGraph(const Graph& graph, const SliceRequest& request) {
  return {Slicer(graph, request).run(), graph.isPlain};
}

} // namespace ldsrace::waitcheck
