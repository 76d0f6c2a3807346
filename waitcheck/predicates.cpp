#include "waitcheck/predicates.h"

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
  auto [op, a, b] = comparison;
  switch (op) {
  case Operator::Equal:
  case Operator::NotEqual:
    return {{Operator::Equal, std::min(a, b), std::max(a, b)},
            isTakenIfTrue == (op == Operator::Equal)};
  case Operator::LessEqual:
    return {{Operator::Less, b, a}, !isTakenIfTrue};
  case Operator::LessEqualSigned:
    return {{Operator::LessSigned, b, a}, !isTakenIfTrue};
  case Operator::BitIsClear:
    return {{Operator::BitIsSet, a, b}, !isTakenIfTrue};
  default:
    return {comparison, isTakenIfTrue};
  }
}

/// Without a comparison in its block, a branch tests SCC or VCC as such.
std::optional<Test> testOf(const Block& block) {
  using enum isa::Condition;
  isa::Condition condition = block.steps.back().instruction->condition;
  auto isZero = [](isa::RegisterRange range) {
    return Comparison{Operator::Equal,
                      {isa::Operand::Kind::Register, false, range},
                      {isa::Operand::Kind::Constant}};
  };
  if (condition == VccZero || condition == VccNonZero)
    return Test{isZero({isa::reg::vcc, 2}), condition == VccZero};
  if (condition != Scc0 && condition != Scc1)
    return std::nullopt;
  RegisterSet written;
  for (const Step& step : llvm::reverse(block.steps)) {
    const isa::Instruction& instruction = *step.instruction;
    written.add(instruction.writes);
    if (!written.contains(isa::reg::scc) && !step.has(isa::Calls))
      continue;
    Comparison comparison{instruction.formula.first, instruction.sources[0],
                          instruction.sources[1]};
    if (llvm::is_contained({Shape::Compare, Shape::WideCompare}, instruction.formula.shape) &&
        !comparison.readsFrom(written) &&
        !llvm::is_contained({comparison.a.kind, comparison.b.kind}, isa::Operand::Kind::Unknown))
      return normalized(comparison, condition == Scc1);
    break;
  }
  return Test{isZero({isa::reg::scc, 1}), condition == Scc0};
}

RegisterSet scalarsWrittenBy(const Graph& graph, const Block& block) {
  RegisterSet written;
  for (const Step& step : block.steps)
    if (step.has(isa::WritesScalar))
      written.add(step.instruction->writes);
  const FunctionId* previous = nullptr;
  for (Callees callees : block.calls) {
    if (callees.empty())
      return RegisterSet::all();
    if (std::exchange(previous, callees.data()) != callees.data())
      for (FunctionId callee : callees)
        written |= graph.functions[callee].written;
  }
  return written;
}

} // namespace

std::vector<BlockPredicates> findPredicates(const Graph& graph) {
  std::vector<BlockPredicates> result(graph.blocks.size());
  std::map<Comparison, llvm::SmallVector<BlockId, 2>> testers;
  for (auto [id, block] : llvm::enumerate(graph.blocks))
    if (std::optional<Test> test = block.isConditional() ? testOf(block) : std::nullopt) {
      testers[test->comparison].push_back(id);
      result[id].isTakenIfTrue = test->isTakenIfTrue;
    }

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
    RegisterSet written = scalarsWrittenBy(graph, block);
    for (auto [index, comparison] : llvm::enumerate(repeated))
      if (comparison.readsFrom(written))
        predicates.killed.add(isa::RegisterRange(firstNumber + index, 1));
  }
  return result;
}

} // namespace ldsrace::waitcheck
