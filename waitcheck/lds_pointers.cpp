// Follows forwards the registers that may hold something computed from the aperture. Once such a
// value may be stored, any load may bring it back, and in any wave.
#include "waitcheck/lds_pointers.h"

#include "waitcheck/origins.h"
#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace ldsrace::waitcheck {
namespace {

bool isFlatAccess(const Step& step) {
  return step.has(isa::TouchesLds) &&
         step.instruction->lds.base == isa::LdsAccess::Base::FlatPointer;
}

bool readsAperture(const isa::Instruction& instruction) {
  // A hardware register holds it too.
  if (instruction.memory == isa::MemoryClass::None && differsByWave(instruction))
    return true;
  return llvm::any_of(instruction.sources, [](const isa::Operand& source) {
    return source.kind == isa::Operand::Kind::SharedAperture ||
           source.kind == isa::Operand::Kind::SharedLimit;
  });
}

/// As opposed to a flag or a lane mask.
bool holdsNumber(isa::RegisterRange written, const isa::Instruction& instruction) {
  return written.isVector() ||
         (written.first != isa::reg::scc && (!instruction.isVector || written.count == 1));
}

struct Marks {
  RegisterSet registers;
  /// Those that were marked when EXEC changed. A write may leave some of their lanes alone.
  RegisterSet lasting;

  Marks& operator|=(const Marks& other) {
    registers |= other.registers;
    lasting |= other.lasting;
    return *this;
  }
  bool operator==(const Marks&) const = default;
};

class ApertureFlow {
public:
  explicit ApertureFlow(const Graph& graph)
      : graph(graph), states(graph.blocks.size()), exits(graph.functions.size()),
        callers(graph.functions.size()) {}

  llvm::DenseSet<uint64_t> run(bool isKernel) && {
    Marks atEntry;
    if (!isKernel)
      meetUnseenCode(atEntry);
    for (BlockId entry : graph.functions.front().entries)
      flowInto(entry, atEntry);
    for (BlockId id = 0; id < graph.blocks.size(); ++id)
      worklist.add(id);
    while (!worklist.empty())
      visit(worklist.take());
    return std::move(accesses);
  }

private:
  static bool join(Marks& into, const Marks& more) {
    Marks before = into;
    return (into |= more) != before;
  }

  void flowInto(BlockId id, const Marks& marks) {
    if (join(states[id], marks))
      worklist.add(id);
  }

  void noteStored() {
    if (!std::exchange(mayBeStored, true))
      for (BlockId id = 0; id < graph.blocks.size(); ++id)
        worklist.add(id);
  }

  void meetUnseenCode(Marks& marks) {
    marks.registers = RegisterSet::all();
    noteStored();
  }

  void visit(BlockId id) {
    const Block& block = graph.blocks[id];
    Marks marks = states[id];
    const Callees* callees = block.calls.data();
    // No wave has stored anything when the first loads a kernel's arguments.
    bool isStart = block.loop.end == 0 && llvm::is_contained(graph.functions[0].entries, id) &&
                   states[id].registers.empty();
    for (const Step& step : block.steps) {
      if (isFlatAccess(step) && marks.registers.contains(step.instruction->lds.address.first + 1))
        accesses.insert(step.address);
      if (step.has(isa::Calls))
        call(*callees++, id, marks);
      else
        execute(*step.instruction, isStart, marks);
    }
    for (BlockId successor : block.successors)
      flowInto(successor, marks);
    if (block.exit == Block::Exit::ConventionalTailCall)
      meetUnseenCode(marks);
    if (block.exit != Block::Exit::Successors && join(exits[block.function], marks))
      for (BlockId caller : callers[block.function])
        worklist.add(caller);
  }

  void call(Callees callees, BlockId caller, Marks& marks) {
    if (callees.empty())
      meetUnseenCode(marks);
    for (FunctionId id : callees) {
      flowInto(graph.functions[id].entries.front(), marks);
      callers[id].insert(caller);
      marks |= exits[id];
    }
  }

  void execute(const isa::Instruction& instruction, bool isStart, Marks& marks) {
    bool isMarked = marks.registers.overlaps(instruction.reads) || readsAperture(instruction);
    if (instruction.writesMemory) {
      const auto& data = instruction.lds.data;
      if (data[0].empty() ? isMarked
                          : marks.registers.overlaps(data[0]) || marks.registers.overlaps(data[1]))
        noteStored();
    }
    bool permutes = instruction.memory == isa::MemoryClass::Ds &&
                    instruction.lds.kind == isa::LdsAccess::Kind::None;
    if (instruction.memory != isa::MemoryClass::None && !permutes)
      isMarked = mayBeStored && (!isStart || instruction.memory != isa::MemoryClass::Scalar);
    for (isa::RegisterRange range : instruction.writes)
      if (isMarked && holdsNumber(range, instruction))
        marks.registers.add(range);
      else if (!instruction.mayKeepOldValue() &&
               !(range.isVector() && marks.lasting.overlaps(range)))
        marks.registers.remove(range);
    if (instruction.writes.overlaps(isa::execMask))
      marks.lasting |= marks.registers;
  }

  const Graph& graph;
  std::vector<Marks> states;              ///< By block.
  std::vector<Marks> exits;               ///< By function.
  std::vector<std::set<BlockId>> callers; ///< By function.
  bool mayBeStored = false;
  ForwardWorklist worklist;
  llvm::DenseSet<uint64_t> accesses;
};

} // namespace

llvm::DenseSet<uint64_t> findFlatAccessesToLds(const Graph& graph, const Routine& routine) {
  if (llvm::none_of(graph.blocks,
                    [](const Block& block) { return llvm::any_of(block.steps, isFlatAccess); }))
    return {};
  return ApertureFlow(graph).run(routine.isKernel);
}

} // namespace ldsrace::waitcheck
