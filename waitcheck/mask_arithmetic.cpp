// Follows forwards the scalar registers that may hold a mask that was cut from EXEC.
#include "waitcheck/mask_arithmetic.h"

#include "waitcheck/worklist.h"

namespace ldsrace::waitcheck {
namespace {

using Shape = isa::Formula::Shape;

/// Whether the lanes of the masks that it reads stay apart, or are only tested for any being set.
bool takesMasks(const isa::Instruction& instruction) {
  Shape shape = instruction.formula.shape;
  if (shape == Shape::WideCompare)
    return instruction.sources[1] == isa::Operand::ofConstant(0);
  return instruction.control == isa::Control::ConditionalBranch ||
         (!instruction.isVector && instruction.destination.count == 2 &&
          llvm::is_contained({Shape::Wide, Shape::SaveExec, Shape::Select}, shape)) ||
         llvm::is_contained({Shape::LanesBelowLow, Shape::LanesBelowHigh}, shape);
}

bool readsAsNumber(const isa::Instruction& instruction, const RegisterSet& masks) {
  if (takesMasks(instruction))
    return false;
  if (!instruction.isVector)
    return masks.overlaps(instruction.reads);
  // A third source may be a carry or a choice for each lane.
  bool takesMaskLast =
      llvm::is_contained({Shape::SelectLanes, Shape::AddWithCarry}, instruction.formula.shape);
  return llvm::any_of(llvm::ArrayRef(instruction.sources).drop_back(takesMaskLast ? 1 : 0),
                      [&](const isa::Operand& source) { return masks.overlaps(source.registers); });
}

void execute(const isa::Instruction& instruction, RegisterSet& masks) {
  bool passesMaskOn = takesMasks(instruction) && masks.overlaps(instruction.reads);
  for (isa::RegisterRange range : instruction.writes)
    if (range.isVector())
      continue;
    else if (range.count == 2 && (passesMaskOn || instruction.isVector))
      masks.add(range);
    else if (!instruction.mayKeepOldValue())
      masks.remove(range);
  masks.add(isa::execMask);
}

} // namespace

llvm::DenseSet<uint64_t> findMaskArithmetic(const Graph& graph) {
  llvm::DenseSet<uint64_t> addresses;
  std::vector<RegisterSet> states(graph.blocks.size());
  ForwardWorklist worklist;
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    states[id].add(isa::execMask);
    worklist.add(id);
  }
  auto flowInto = [&](BlockId id, const RegisterSet& masks) {
    if (!states[id].containsAll(masks))
      worklist.add(id);
    states[id] |= masks;
  };
  while (!worklist.empty()) {
    BlockId id = worklist.take();
    const Block& block = graph.blocks[id];
    RegisterSet masks = states[id];
    const Callees* callees = block.calls.data();
    for (const Step& step : block.steps) {
      if (readsAsNumber(*step.instruction, masks))
        addresses.insert(step.address);
      execute(*step.instruction, masks);
      // What a callee returns is unknown to every later step, and so needs no mark.
      if (step.has(isa::Calls))
        for (FunctionId callee : *callees++)
          flowInto(graph.functions[callee].entries.front(), masks);
    }
    for (BlockId successor : block.successors)
      flowInto(successor, masks);
  }
  return addresses;
}

} // namespace ldsrace::waitcheck
