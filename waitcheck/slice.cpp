// Backward liveness in which an instruction's sources are live only if its result is.
#include "waitcheck/slice.h"

#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

using isa::RegisterRange;
constexpr RegisterRange exec(isa::reg::exec, 2);

class Slicer {
public:
  Slicer(const Graph& graph) : graph(graph), slices(graph.blocks.size()) {}

  std::vector<BlockSlice> run() && {
    std::vector<llvm::SmallVector<BlockId, 2>> dependents(graph.blocks.size());
    Worklist<int> worklist; // Of negated ids, so that the last block comes first.
    for (auto [id, block] : llvm::enumerate(graph.blocks)) {
      if (graph.functions[block.function].isInert)
        continue;
      worklist.add(-static_cast<int>(id));
      for (BlockId successor : block.successors)
        dependents[successor].push_back(id);
      for (Callees callees : block.calls)
        for (FunctionId callee : callees)
          if (!graph.functions[callee].isInert)
            dependents[graph.functions[callee].entries.front()].push_back(id);
    }
    while (!worklist.empty())
      if (BlockId id = -worklist.take(); visit(id))
        for (BlockId dependent : dependents[id])
          worklist.add(-static_cast<int>(dependent));
    return std::move(slices);
  }

private:
  /// Returns whether more is live on entry.
  bool visit(BlockId id) {
    const Block& block = graph.blocks[id];
    live = {};
    for (BlockId successor : block.successors)
      live |= slices[successor].liveOnEntry;
    std::vector<SliceStep>& steps = slices[id].steps;
    steps.clear();
    auto callees = block.calls.rbegin();
    for (const Step& step : llvm::reverse(block.steps)) {
      const isa::Instruction& instruction = *step.instruction;
      bool writesLive = live.forAnything.overlaps(instruction.writes);
      bool touchesLds = instruction.lds.kind != isa::LdsAccess::Kind::None;
      if (writesLive || touchesLds || instruction.isCall())
        steps.push_back({&step, writesLive && define(instruction)});
      if (touchesLds) {
        use(instruction.lds.address, true);
        use(exec, false);
      } else if (instruction.control == isa::Control::ConditionalBranch) {
        live.forAnything.add(instruction.reads);
      } else if (instruction.isCall()) {
        for (FunctionId callee : *callees++)
          live |= slices[graph.functions[callee].entries.front()].liveOnEntry;
      }
    }
    std::ranges::reverse(steps);
    live |= slices[id].liveOnEntry;
    return std::exchange(slices[id].liveOnEntry, live) != live;
  }

  /// Returns whether the instruction must keep what inactive lanes hold.
  bool define(const isa::Instruction& instruction) {
    bool isForAddress = live.forAddresses.overlaps(instruction.writes);
    bool isUnderstood = instruction.formula.shape != isa::Formula::Shape::Unknown;
    bool keepsLanes = isUnderstood && instruction.destination.isVector() &&
                      live.inOtherLanes.overlaps(instruction.destination);
    for (RegisterRange range : instruction.writes) {
      if (range.overlaps(exec))
        live.inOtherLanes |= live.forAnything;
      if (keepsLanes && range == instruction.destination)
        continue;
      live.forAddresses.remove(range);
      live.forAnything.remove(range);
      live.inOtherLanes.remove(range);
    }
    if (!isUnderstood)
      return false;
    for (const isa::Operand& source : instruction.sources)
      use(source.registers, isForAddress);
    for (RegisterRange range : instruction.reads)
      use(range, isForAddress && range != exec);
    return keepsLanes;
  }

  void use(RegisterRange range, bool isForAddress) {
    live.forAnything.add(range);
    if (isForAddress)
      live.forAddresses.add(range);
  }

  const Graph& graph;
  std::vector<BlockSlice> slices;
  LiveRegisters live;
};

} // namespace

LiveRegisters& LiveRegisters::operator|=(const LiveRegisters& other) {
  forAddresses |= other.forAddresses;
  forAnything |= other.forAnything;
  inOtherLanes |= other.inOtherLanes;
  return *this;
}

std::vector<BlockSlice> sliceGraph(const Graph& graph) { return Slicer(graph).run(); }

} // namespace ldsrace::waitcheck
