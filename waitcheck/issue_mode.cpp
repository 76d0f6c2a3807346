#include "waitcheck/issue_mode.h"

#include "waitcheck/evaluate.h"

namespace ldsrace::waitcheck {
namespace {

using isa::Control;
using isa::RegisterRange;

constexpr uint8_t destinationBit = 8;
/// Beside the operands' bits: indexing is on, even if for none.
constexpr uint8_t isOn = 16;
/// In place of them, where they are not known.
constexpr uint8_t anyOperands = UINT8_MAX;

/// M0 holds both the index and the operands' bits.
IssueMode afterStep(IssueMode mode, const isa::Instruction& instruction) {
  constexpr RegisterRange m0(isa::reg::m0, 1);
  if (mode.indexedOperands == 0 || !instruction.writes.overlaps(m0))
    return mode;
  const auto& [a, b, c] = instruction.sources;
  bool movesIndexOn = instruction.formula.first == isa::Operator::Add && a.registers == m0 &&
                      b.kind == isa::Operand::Kind::Constant && b.constant <= IssueMode::maxIndex;
  bool keepsOperands = movesIndexOn || instruction.formula.shape == isa::Formula::Shape::SetIndex;
  return {mode.skipsVectors, keepsOperands ? mode.indexedOperands : anyOperands,
          IssueMode::unknownIndex};
}

/// An unknown index may reach any later register of the same file.
RegisterRange indexed(RegisterRange range, int index) {
  constexpr unsigned fileSize = 256;
  RegisterRange rest(range.first, fileSize - range.first % fileSize);
  return index == IssueMode::unknownIndex ? rest
                                          : RegisterRange(range.first + index, range.count) & rest;
}

isa::Instruction withIndex(const isa::Instruction& plain, unsigned operands, int index) {
  std::array<isa::Operand, 3> sources = plain.sources;
  if (plain.formula.syntax == isa::Formula::Syntax::Reversed)
    std::swap(sources[0], sources[1]);
  isa::Instruction result = plain;
  result.formula = {};
  result.mayIndexAny = operands == anyOperands;
  result.reads = {};
  result.writes = {};
  auto actual = [&](RegisterRange range, unsigned bit) {
    if (!range.isVector() || (operands & bit) == 0)
      return range;
    result.isIndexed |= index == IssueMode::unknownIndex;
    return indexed(range, index);
  };
  for (RegisterRange range : plain.writes)
    result.writes.add(actual(range, destinationBit));
  for (unsigned position = 0; position < sources.size(); ++position)
    result.reads.add(actual(sources[position].registers, 1U << position));
  for (RegisterRange range : plain.reads)
    if (std::ranges::find(sources, range, &isa::Operand::registers) == sources.end())
      result.reads.add(actual(range, range == plain.destination ? destinationBit : 0));
  return result;
}

} // namespace

isa::Instruction withIndexIn(const isa::Instruction& indexed, unsigned least, unsigned doubt) {
  auto narrow = [&]<unsigned Capacity>(const isa::RegisterList<Capacity>& ranges) {
    isa::RegisterList<Capacity> narrowed;
    for (RegisterRange range : ranges) {
      // The operands keep their encoded registers, so a longer range is one that is indexed.
      unsigned width = indexed.destination.first == range.first ? indexed.destination.count : 0;
      for (const isa::Operand& source : indexed.sources)
        if (source.registers.first == range.first)
          width = std::max<unsigned>(width, source.registers.count);
      bool isIndexed = width != 0 && width < range.count;
      narrowed.add(isIndexed ? RegisterRange(range.first + least, width + doubt) & range : range);
    }
    return narrowed;
  };
  isa::Instruction result = indexed;
  result.reads = narrow(indexed.reads);
  result.writes = narrow(indexed.writes);
  result.isIndexed = doubt != 0;
  return result;
}

llvm::SmallVector<IssueMode, 2> IssueMode::after(const isa::Instruction& instruction,
                                                 const ScalarState& values) const {
  std::optional<uint32_t> a = valueOf(values, instruction.sources[0]).constant();
  std::optional<uint32_t> b = valueOf(values, instruction.sources[1]).constant();
  switch (instruction.control) {
  case Control::SetVskip:
    if (a && (b || a == 0U || a == ~0U))
      return {
          {isa::apply(isa::Operator::BitIsSet, *a, b.value_or(0)) != 0, indexedOperands, index}};
    return {{false, indexedOperands, index}, {true, indexedOperands, index}};
  case Control::IndexingOn:
    return {{skipsVectors, static_cast<uint8_t>(b ? *b | isOn : anyOperands),
             a ? static_cast<int16_t>(*a & maxIndex) : unknownIndex}};
  case Control::IndexingOff:
    return {{skipsVectors}};
  default:
    return {*this};
  }
}

IssueMode IssueMode::atEndOf(llvm::ArrayRef<Step> steps) const {
  IssueMode mode = *this;
  for (const Step& step : indexedOperands == 0 ? llvm::ArrayRef<Step>() : steps)
    mode = afterStep(mode, *step.instruction);
  return mode;
}

llvm::ArrayRef<Step> IssueMode::apply(llvm::ArrayRef<Step> steps, Arena& storage) const {
  if (*this == IssueMode())
    return steps;
  llvm::SmallVector<Step> result;
  IssueMode mode = *this;
  for (Step step : steps) {
    const isa::Instruction& instruction = *step.instruction;
    if (instruction.isVector && skipsVectors)
      continue;
    mode = afterStep(mode, instruction);
    if (instruction.isVector && instruction.memory == isa::MemoryClass::None &&
        indexedOperands != 0)
      step.instruction =
          new (storage) auto(withIndex(instruction, mode.indexedOperands, mode.index));
    result.push_back(step);
  }
  return llvm::ArrayRef(result).copy(storage);
}

} // namespace ldsrace::waitcheck
