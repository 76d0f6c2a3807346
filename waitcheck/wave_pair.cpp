#include "waitcheck/wave_pair.h"

#include "waitcheck/origins.h"
#include "waitcheck/predicates.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

using Shape = isa::Formula::Shape;

/// How far one wave's arithmetic may be ahead of the other's.
constexpr size_t maxKnown = 48;

/// Whether its formula and sources say all. The reads of an indexed one include more.
bool isSpeltOut(const isa::Instruction& instruction) {
  const isa::Formula& formula = instruction.formula;
  size_t count = formula.shape == Shape::Plain && formula.second != isa::Operator::None ? 3
                 : formula.shape == Shape::SaveExec || isa::isUnary(formula.first)      ? 1
                                                                                        : 2;
  return formula.shape != Shape::Unknown && formula.shape != Shape::ProgramCounter &&
         !instruction.isIndexed &&
         llvm::all_of(llvm::ArrayRef(instruction.sources).take_front(count), [](const auto& each) {
           return each.kind == isa::Operand::Kind::Register ||
                  each.kind == isa::Operand::Kind::Constant;
         });
}

} // namespace

void WavePair::write(unsigned wave, unsigned number, Value value) {
  auto* place =
      std::ranges::lower_bound(registers[wave], number, {}, &std::pair<unsigned, Value>::first);
  if (place != registers[wave].end() && place->first == number)
    place->second = value;
  else
    registers[wave].insert(place, {number, value});
}

WavePair::Value WavePair::read(unsigned wave, unsigned number, const RegisterSet& inputs) {
  if (isa::execMask.contains(number) && !inputs.contains(number))
    return {~0U, true};
  for (auto [held, value] : registers[wave])
    if (held == number)
      return value;
  return freshValue();
}

WavePair::Values WavePair::operandsOf(unsigned wave, const isa::Instruction& instruction,
                                      const RegisterSet& inputs) {
  Values operands;
  RegisterSet implicit = inputs;
  for (const isa::Operand& source : instruction.sources) {
    if (source.kind == isa::Operand::Kind::Constant)
      operands.push_back({source.constant, true,
                          source.isNegative && instruction.formula.shape != Shape::Plain &&
                              instruction.formula.shape != Shape::Compare});
    for (unsigned number = source.registers.first; number < source.registers.end(); ++number)
      operands.push_back(read(wave, number, inputs));
    implicit.remove(source.registers);
  }
  implicit.forEach([&](unsigned number) { operands.push_back(read(wave, number, inputs)); });
  return operands;
}

WavePair::Value WavePair::resultOf(Known wanted) {
  Known* match = llvm::find_if(known, [&](const Known& each) {
    return each.operation == wanted.operation && each.operands == wanted.operands;
  });
  if (match == known.end()) {
    known.push_back(std::move(wanted));
    return known.back().result;
  }
  Value result = match->result;
  // Once both have computed it, only a branch's outcome is worth keeping.
  if (match->wave != wanted.wave && !result.isConstant)
    known.erase(match);
  return result;
}

WavePair::Operation WavePair::verbatim(const Step& step) {
  const isa::Instruction& instruction = *step.instruction;
  bool dependsOnPlace = instruction.formula.shape == Shape::ProgramCounter ||
                        instruction.control == isa::Control::IndirectJump;
  return {.instruction = &instruction, .address = dependsOnPlace ? step.address : 0};
}

void WavePair::execute(unsigned wave, const Step& step, const RegisterSet& inputs) {
  const isa::Instruction& instruction = *step.instruction;
  bool isUnderstood = isSpeltOut(instruction);
  Values operands = operandsOf(wave, instruction, inputs);
  if (isUnderstood && isScalarMove(instruction))
    return write(wave, instruction.destination.first, operands.front());
  isa::Formula formula = instruction.formula;
  bool compares = isUnderstood && formula.shape == Shape::Compare;
  BasicRelation relation = compares ? basicRelationOf(formula.first) : BasicRelation{formula.first};
  if (compares &&
      (relation.op == isa::Operator::Equal ? operands[0].isConstant : relation.isSwapped))
    std::swap(operands[0], operands[1]);
  formula.first = relation.op;
  formula.syntax = {};
  bool isLoad = instruction.memory != isa::MemoryClass::None &&
                instruction.memory != isa::MemoryClass::Scalar;
  unsigned position = 0;
  for (isa::RegisterRange range : instruction.writes)
    for (unsigned number = range.first; number < range.end(); ++number) {
      Operation operation{.formula = formula, .isVector = instruction.isVector};
      // Instructions with one result may set SCC differently.
      if (number != isa::reg::scc)
        operation.formula.flag = {};
      if (!isUnderstood ||
          (number == isa::reg::scc && !compares && formula.flag == isa::Formula::Flag::Unknown))
        operation = verbatim(step);
      operation.position = position++;
      Value result =
          resultOf({operation, operands, freshValue(), static_cast<uint8_t>(wave), isLoad});
      result.isNegated = relation.isNegated;
      write(wave, number, result);
    }
}

void WavePair::forgetWrites(unsigned wave, const isa::Instruction& instruction) {
  for (isa::RegisterRange range : instruction.writes)
    for (unsigned number = range.first; number < range.end(); ++number)
      write(wave, number, freshValue());
}

bool WavePair::assumeWay(unsigned wave, const Step& step, const RegisterSet& inputs,
                         unsigned index) {
  using enum isa::Condition;
  const isa::Instruction& instruction = *step.instruction;
  Known test{verbatim(step), operandsOf(wave, instruction, inputs), {index, true}};
  if (instruction.condition != Other) {
    bool isTakenIfZero = llvm::is_contained({Scc0, VccZero, ExecZero}, instruction.condition);
    bool isNegated = test.operands.size() == 1 && std::exchange(test.operands[0].isNegated, false);
    test.operation = {};
    test.result.number = ((index == 0) != isTakenIfZero) != isNegated;
  }
  return resultOf(test) == test.result;
}

void WavePair::passBarrier() { llvm::erase_if(known, std::mem_fn(&Known::isLoad)); }

void WavePair::keepOnly(unsigned wave, const RegisterSet& live) {
  llvm::erase_if(registers[wave], [&](const auto& each) { return !live.contains(each.first); });
}

void WavePair::tidy() {
  constexpr uint32_t unnamed = UINT32_MAX;
  llvm::SmallVector<uint32_t, 64> newNames(std::exchange(nextName, 0), unnamed);
  auto rename = [&](Value& value) {
    if (value.isConstant)
      return;
    if (newNames[value.number] == unnamed)
      newNames[value.number] = nextName++;
    value.number = newNames[value.number];
  };
  for (auto& own : registers)
    for (Value& value : llvm::make_second_range(own))
      rename(value);
  if (known.size() > maxKnown)
    known.erase(known.begin(), known.end() - maxKnown);
  auto isLost = [&](Value value) { return !value.isConstant && newNames[value.number] == unnamed; };
  for (Known& each : std::exchange(known, {}))
    if (llvm::none_of(each.operands, isLost)) {
      llvm::for_each(each.operands, rename);
      rename(each.result);
      known.push_back(std::move(each));
    }
}

llvm::hash_code WavePair::hash() const {
  uint64_t digest = known.size();
  for (const auto& own : registers)
    for (auto [number, value] : own)
      digest = digest * 31 + value.number;
  for (const Known& each : known)
    digest = digest * 31 + each.operation.position + each.operands.size() + each.result.number;
  return llvm::hash_value(digest);
}

} // namespace ldsrace::waitcheck
