// Follows covers forwards: sets of masks that together have every lane. A saved EXEC is one, and so
// are the two arms of an if, or the lanes still in a loop and those that have left it. A join keeps
// the unions of covers from both sides, so covers only grow or go, and the search ends.
#include "waitcheck/whole_exec.h"

#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

/// A bit for each pair of scalar registers.
using Cover = uint64_t;

constexpr size_t maxCovers = 16;
constexpr Cover execAlone = Cover{1} << (isa::reg::exec / 2);
/// An instruction's results until its old registers are forgotten. M0 and XNACK_MASK never hold a
/// cover, so their bits are free.
constexpr Cover result = Cover{1} << (isa::reg::m0 / 2);
constexpr Cover savedExec = Cover{1} << (isa::reg::xnackMask / 2);

Cover pairsOf(isa::RegisterRange range) {
  Cover pairs = 0;
  for (unsigned number = range.first; number < std::min(range.end(), isa::reg::scc); ++number)
    pairs |= Cover{1} << (number / 2);
  return pairs;
}

/// Zero unless it is one pair.
Cover maskIn(const isa::Operand& operand) {
  Cover pairs = operand.kind == isa::Operand::Kind::Register ? pairsOf(operand.registers) : 0;
  return std::has_single_bit(pairs) && operand.registers.count == 2 ? pairs : 0;
}

class Covers {
public:
  [[nodiscard]] bool hasWholeExec() const { return llvm::is_contained(list, execAlone); }

  void add(Cover cover) {
    if (llvm::any_of(list, [&](Cover known) { return (known & ~cover) == 0; }))
      return;
    llvm::erase_if(list, [&](Cover known) { return (cover & ~known) == 0; });
    if (list.size() < maxCovers || cover == execAlone)
      list.insert(llvm::lower_bound(list, cover), cover);
  }

  void forget(Cover pairs) {
    llvm::erase_if(list, [&](Cover known) { return (known & pairs) != 0; });
  }

  /// Returns whether anything changed.
  bool join(const Covers& other) {
    Covers both;
    for (Cover own : list)
      for (Cover theirs : other.list)
        both.add(own | theirs);
    return std::exchange(list, both.list) != both.list;
  }

  void execute(const isa::Instruction& instruction) {
    using Shape = isa::Formula::Shape;
    Shape shape = instruction.formula.shape;
    bool savesExec = shape == Shape::SaveExec;
    if (savesExec)
      addVariants(execAlone, savedExec);
    if (savesExec || shape == Shape::Wide)
      compute(instruction.formula.first, instruction.sources[0],
              savesExec ? savedExec : maskIn(instruction.sources[1]));
    for (isa::RegisterRange range : instruction.writes)
      forget(pairsOf(range) & ~(result | savedExec));
    Cover destination = pairsOf(instruction.destination);
    rename(result, savesExec ? execAlone : destination);
    rename(savedExec, destination);
  }

private:
  void compute(isa::Operator op, const isa::Operand& first, Cover b) {
    using enum isa::Operator;
    Cover a = maskIn(first);
    if ((op == First || op == Or) && first.isNegative && first.constant == ~0U)
      add(result);
    if (op == First || op == Or)
      addVariants(op == First ? a : a | b, result);
    if ((op == Xor || op == AndNot) && b != 0)
      addVariants(a, result | b);
    if (op == Xor && a != 0)
      addVariants(b, result | a);
  }

  /// Wherever some of `parts` serve, `replacement` does as well.
  void addVariants(Cover parts, Cover replacement) {
    for (Cover known : llvm::to_vector(list))
      if ((known & parts) != 0)
        add((known & ~parts) | replacement);
  }

  void rename(Cover from, Cover to) {
    if (to != from && std::has_single_bit(to))
      addVariants(from, to);
    forget(from);
  }

  llvm::SmallVector<Cover, 4> list; ///< In order. None holds another.
};

} // namespace

WholeExec::WholeExec(const Graph& graph, const Routine& routine) : changes(graph.blocks.size()) {
  std::vector<std::optional<Covers>> states(graph.blocks.size());
  ForwardWorklist worklist;
  auto flowInto = [&](BlockId id, const Covers& covers) {
    if (states[id] && !states[id]->join(covers))
      return;
    if (!states[id])
      states[id] = covers;
    worklist.add(id);
  };
  auto call = [&](Callees callees, Covers& covers) {
    // Compiled functions restore EXEC.
    Cover kept = routine.isCompiled ? execAlone : 0;
    if (callees.empty())
      covers.forget(~execAlone);
    for (FunctionId id : callees) {
      flowInto(graph.functions[id].entries.front(), covers);
      graph.functions[id].written.forEach(
          [&](unsigned number) { covers.forget(pairsOf({number, 1}) & ~kept); });
    }
  };

  Covers covers;
  if (routine.isKernel)
    covers.add(execAlone);
  for (BlockId entry : graph.functions.front().entries)
    flowInto(entry, covers);
  while (!worklist.empty()) {
    BlockId id = worklist.take();
    const Block& block = graph.blocks[id];
    covers = *states[id];
    changes[id] = {{0, covers.hasWholeExec()}};
    const Callees* callees = block.calls.data();
    for (uint32_t index : block.scalarSteps) {
      const Step& step = block.steps[index];
      covers.execute(*step.instruction);
      if (step.has(isa::Calls))
        call(*callees++, covers);
      if (covers.hasWholeExec() != changes[id].back().second)
        changes[id].emplace_back(index + 1, covers.hasWholeExec());
    }
    for (BlockId successor : block.successors)
      flowInto(successor, covers);
  }
}

bool WholeExec::holdsAt(StepPlace place) const {
  const auto& own = changes[place.block];
  const auto* after =
      llvm::partition_point(own, [&](const auto& change) { return change.first <= place.index; });
  return after != own.begin() && std::prev(after)->second;
}

} // namespace ldsrace::waitcheck
