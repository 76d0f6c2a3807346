#include "waitcheck/predicates.h"

#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace ldsrace::waitcheck {
namespace {

using isa::Operator;
using Shape = isa::Formula::Shape;

constexpr unsigned firstNumber = isa::reg::scalarCount;
constexpr unsigned numberLimit = isa::reg::vgpr0;

struct Comparison {
  Operator op = Operator::None;
  isa::Operand a;
  isa::Operand b;

  [[nodiscard]] bool readsFrom(const RegisterSet& registers) const {
    return registers.overlaps(a.registers) || registers.overlaps(b.registers);
  }
  auto operator<=>(const Comparison&) const = default;
};

struct Test {
  Comparison comparison;
  bool isTakenIfTrue;
};

/// A comparison and its negation are one predicate.
Test normalized(Comparison comparison, bool isTakenIfTrue) {
  auto [op, isSwapped, isNegated] = basicRelationOf(comparison.op);
  if (op == Operator::Equal ? comparison.b < comparison.a : isSwapped)
    std::swap(comparison.a, comparison.b);
  return {{op, comparison.a, comparison.b}, isTakenIfTrue != isNegated};
}

Comparison isZero(isa::RegisterRange range) {
  return {Operator::Equal, isa::Operand::ofRegisters(range), isa::Operand::ofConstant(0)};
}

/// The test of SCC or VCC as such.
std::optional<Test> flagTestOf(const Step& branch) {
  using enum isa::Condition;
  isa::Condition condition = branch.instruction->condition;
  if (condition == VccZero || condition == VccNonZero)
    return Test{isZero({isa::reg::vcc, 2}), condition == VccZero};
  if (condition == Scc0 || condition == Scc1)
    return Test{isZero({isa::reg::scc, 1}), condition == Scc0};
  return std::nullopt;
}

/// Whether the flag is not zero just if first(a, b) is not.
bool computesFlag(const isa::Instruction& instruction, isa::RegisterRange flag) {
  const isa::Formula& formula = instruction.formula;
  if (flag.first == isa::reg::vcc)
    return formula.shape == Shape::Wide && instruction.destination == flag;
  return formula.shape == Shape::Compare || formula.shape == Shape::WideCompare ||
         (formula.flag == isa::Formula::Flag::NonZero && formula.second == Operator::None);
}

/// `steps` end in a branch. If none of them computes its flag, it tests that as such.
std::optional<Test> testOf(llvm::ArrayRef<Step> steps) {
  std::optional<Test> asSuch = flagTestOf(steps.back());
  if (!asSuch)
    return std::nullopt;
  isa::RegisterRange flag = asSuch->comparison.a.registers;
  RegisterSet written;
  for (const Step& step : llvm::reverse(steps)) {
    const isa::Instruction& instruction = *step.instruction;
    written.add(instruction.writes);
    if (!written.overlaps(flag) && !step.has(isa::Calls))
      continue;
    Comparison comparison{instruction.formula.first, instruction.sources[0],
                          instruction.sources[1]};
    if (computesFlag(instruction, flag) && !comparison.readsFrom(written) &&
        !llvm::is_contained({comparison.a.kind, comparison.b.kind}, isa::Operand::Kind::Unknown))
      return normalized(comparison, !asSuch->isTakenIfTrue);
    break;
  }
  return asSuch;
}

} // namespace

BasicRelation basicRelationOf(Operator op) {
  switch (op) {
  case Operator::NotEqual:
    return {.op = Operator::Equal, .isNegated = true};
  case Operator::LessEqual:
    return {.op = Operator::Less, .isSwapped = true, .isNegated = true};
  case Operator::LessEqualSigned:
    return {.op = Operator::LessSigned, .isSwapped = true, .isNegated = true};
  case Operator::BitIsClear:
    return {.op = Operator::BitIsSet, .isNegated = true};
  default:
    return {op};
  }
}

std::vector<BlockPredicates> findPredicates(const Graph& graph) {
  std::vector<BlockPredicates> result(graph.blocks.size());
  std::map<Comparison, llvm::SmallVector<BlockId, 2>> testers;
  auto note = [&](BlockId id, std::optional<Test> test) {
    if (!test)
      return;
    testers[test->comparison].push_back(id);
    result[id].isTakenIfTrue = test->isTakenIfTrue;
  };
  for (auto [id, block] : llvm::enumerate(graph.blocks))
    if (block.isConditional())
      note(id, testOf(block.steps));
  // A mask that is computed only once may still be tested again.
  std::vector<BlockId> lonely;
  for (const auto& [comparison, blocks] : testers)
    if (blocks.size() == 1 && !isa::isComparison(comparison.op))
      lonely.push_back(blocks.front());
  for (BlockId id : lonely)
    note(id, flagTestOf(graph.blocks[id].steps.back()));

  std::vector<Comparison> repeated;
  for (const auto& [comparison, blocks] : testers) {
    if (blocks.size() < 2 || firstNumber + repeated.size() == numberLimit)
      continue;
    for (BlockId id : blocks)
      result[id].tested = firstNumber + repeated.size();
    repeated.push_back(comparison);
  }
  if (repeated.empty())
    return result;
  for (auto [block, predicates] : llvm::zip(graph.blocks, result)) {
    RegisterSet written = graph.scalarsWrittenBy(block);
    for (auto [index, comparison] : llvm::enumerate(repeated))
      if (comparison.readsFrom(written))
        predicates.killed.add(isa::RegisterRange(firstNumber + index, 1));
  }
  return result;
}

bool hasRepeatedTest(const Graph& graph, llvm::ArrayRef<BlockId> branches) {
  std::vector<BlockPredicates> predicates = findPredicates(graph);
  RegisterSet wanted;
  for (BlockId id : branches)
    if (predicates[id].tested != 0)
      wanted.add({predicates[id].tested, 1});
  std::vector<RegisterSet> known(graph.blocks.size());
  ForwardWorklist worklist;
  for (BlockId id = 0; id < graph.blocks.size(); ++id)
    if (wanted.contains(predicates[id].tested))
      worklist.add(id);
  while (!worklist.empty()) {
    BlockId id = worklist.take();
    RegisterSet onward = known[id];
    onward.remove(predicates[id].killed);
    if (onward.contains(predicates[id].tested))
      return true;
    if (wanted.contains(predicates[id].tested))
      onward.add({predicates[id].tested, 1});
    for (BlockId successor : graph.blocks[id].successors) {
      RegisterSet before = known[successor];
      known[successor] |= onward;
      if (known[successor] != before)
        worklist.add(successor);
    }
  }
  return false;
}

} // namespace ldsrace::waitcheck
