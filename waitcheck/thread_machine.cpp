#include "waitcheck/thread_machine.h"

#include "waitcheck/evaluate.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {

using isa::Operator;
using Shape = isa::Formula::Shape;

void ThreadMachine::execute(const isa::Instruction& instruction, bool keepsInactiveLanes) {
  unsigned destination = instruction.destination.first;
  llvm::SmallVector<std::pair<unsigned, ThreadValue>, 2> old;
  if (keepsInactiveLanes)
    for (isa::RegisterRange range : instruction.writes)
      for (unsigned number = range.first; range.isVector() && number < range.end(); ++number)
        old.emplace_back(number, read(number));
  bool staysInAperture = addsToAperture(instruction);
  bool isBlurred = instruction.formula.shape != Shape::Unknown && readsBlurred(instruction);
  if (instruction.formula.shape == Shape::CompareLanes) {
    compareLanes(instruction);
  } else if (instruction.formula.shape == Shape::SwapLanes && instruction.writes.size() == 2) {
    swapLanes(instruction);
  } else if (instruction.formula.shape == Shape::SetIndex) {
    ThreadValue index =
        apply(Operator::And, valueOf(*this, instruction.sources[0]), constant(0xff));
    write(isa::reg::m0, apply(Operator::Or, index, {.doubt = ~0xffU}));
  } else if (std::optional<ThreadValue> result = evaluateAcrossLanes(instruction)) {
    write(destination, *result);
  } else {
    evaluate(*this, instruction);
  }
  if (allowsForPartialWaves && !instruction.isVector && !canTestMasksOf(instruction))
    write(isa::reg::scc, unknown());
  if (staysInAperture)
    write(instruction.destination.end() - 1, sharedAperture());
  for (auto [number, value] : old)
    write(number, select(activity(), read(number), value));
  for (isa::RegisterRange range : instruction.writes)
    for (unsigned number = range.first; number < range.end(); ++number)
      registers[number].isBlurred = isBlurred && !registers[number].isExact();
}

bool ThreadMachine::isInApertureOrNull(unsigned number) const {
  ThreadValue high = read(number);
  // The lowest bit may be a carry that is not known.
  return high.input == 0 && (values.bitsSetAnywhere(high) & ~1U) == sharedAperture().base;
}

bool ThreadMachine::canTestMask(ThreadValue low, ThreadValue high) {
  if (!low.isExact() || !high.isExact())
    return false;
  if (!allowsForPartialWaves)
    return true;
  WaveSet inQuestion =
      mayTestAbsentLanes ? values.allWaves() : values.wavesWhere(apply(Operator::Or, low, high));
  return inQuestion == values.wavesWhere(apply(Operator::And, low, constant(1)));
}

/// After it has run. Returns false if the SCC that it has set must be forgotten.
bool ThreadMachine::canTestMasksOf(const isa::Instruction& instruction) {
  Shape shape = instruction.formula.shape;
  if (!llvm::is_contained({Shape::Wide, Shape::SaveExec, Shape::WideCompare}, shape) ||
      !instruction.writes.overlaps({isa::reg::scc, 1}) || !read(isa::reg::scc).isExact())
    return true;
  isa::Operand mask =
      isa::Operand::ofRegisters(shape == Shape::SaveExec ? isa::execMask : instruction.destination);
  if (shape == Shape::WideCompare)
    mask = instruction.sources[0];
  return canTestMask(valueOf(*this, mask), valueOf(*this, mask, 1));
}

/// Whether it computes the high half of a sum with a pointer into LDS, which no offset leaves.
bool ThreadMachine::addsToAperture(const isa::Instruction& instruction) {
  const isa::Formula& formula = instruction.formula;
  bool isWide = instruction.destination.count == 2 && formula.second == Operator::Add;
  if (!isWide && formula.shape != Shape::AddWithCarry)
    return false;
  return llvm::any_of(instruction.sources, [&](const isa::Operand& source) {
    return valueOf(*this, source, isWide ? 1 : 0) == sharedAperture();
  });
}

bool ThreadMachine::readsBlurred(const isa::Instruction& instruction) const {
  bool isAnyBlurred = false;
  for (isa::RegisterRange range : instruction.reads)
    for (unsigned number = range.first; number < range.end(); ++number) {
      const ThreadValue& value = registers[number];
      bool onlyMasksLanes = instruction.isVector && range.first == isa::reg::exec;
      if (!value.isExact() && !value.isBlurred && !onlyMasksLanes)
        return false;
      isAnyBlurred |= value.isBlurred;
    }
  return isAnyBlurred;
}

std::optional<ThreadValue> ThreadMachine::evaluateAcrossLanes(const isa::Instruction& instruction) {
  auto source = [&](unsigned index, unsigned half = 0) {
    return valueOf(*this, instruction.sources[index], half);
  };
  auto countBelow = [&](ThreadValue lanesBelow) {
    ThreadValue all = apply(Operator::LessEqual, constant(32), lanesBelow);
    ThreadValue mask =
        select(all, constant(~0U), apply(Operator::BitMask, lanesBelow, constant(0)));
    return apply(Operator::Add, apply(Operator::CountBits, source(0), mask), source(1));
  };
  switch (instruction.formula.shape) {
  case Shape::SelectLanes:
    return select(values.laneBit(source(2), source(2, 1)), source(1), source(0));
  case Shape::TruthTable:
    return lookUpTruthTable(instruction);
  case Shape::FirstLane:
    return values.readLane(source(0), values.firstLane(activity()));
  case Shape::ReadLane:
    return values.readLane(source(0), source(1));
  case Shape::LanesBelowLow:
    return countBelow(values.laneNumber());
  case Shape::LanesBelowHigh:
    return countBelow(apply(Operator::Subtract,
                            apply(Operator::Max, values.laneNumber(), constant(32)), constant(32)));
  default:
    return std::nullopt;
  }
}

ThreadValue ThreadMachine::lookUpTruthTable(const isa::Instruction& instruction) {
  ThreadValue result = constant(0);
  for (unsigned row = 0; row < 8; ++row) {
    if (((instruction.formula.constant >> row) & 1) == 0)
      continue;
    ThreadValue matches = constant(~0U);
    for (unsigned index = 0; index < 3; ++index)
      matches = apply((row & (4 >> index)) != 0 ? Operator::And : Operator::AndNot, matches,
                      valueOf(*this, instruction.sources[index]));
    result = apply(Operator::Or, result, matches);
  }
  return result;
}

void ThreadMachine::compareLanes(const isa::Instruction& instruction) {
  ThreadValue holds = apply(instruction.formula.first, valueOf(*this, instruction.sources[0]),
                            valueOf(*this, instruction.sources[1]));
  holds = apply(Operator::And, holds, activity());
  for (isa::RegisterRange mask : instruction.writes) // EXEC as well, for v_cmpx.
    for (unsigned half = 0; half < mask.count; ++half)
      write(mask.first + half, values.ballot(holds, half));
}

/// The upper lanes of the first register trade with the lower lanes of the second.
void ThreadMachine::swapLanes(const isa::Instruction& instruction) {
  ThreadValue& first = registers[instruction.writes[0].first];
  ThreadValue& second = registers[instruction.writes[1].first];
  ThreadValue distance = constant(instruction.formula.constant);
  if (distance == constant(0))
    return std::swap(first, second);
  ThreadValue partner = apply(Operator::Xor, values.laneNumber(), distance);
  ThreadValue isUpper = apply(Operator::Less, partner, values.laneNumber());
  std::tie(first, second) = std::pair(select(isUpper, values.readLane(second, partner), first),
                                      select(isUpper, second, values.readLane(first, partner)));
}

std::optional<WaveSet> ThreadMachine::wavesTaking(isa::Condition condition) {
  using enum isa::Condition;
  if (condition == Other)
    return std::nullopt;
  ThreadValue tested = read(isa::reg::scc);
  if (condition != Scc0 && condition != Scc1) {
    unsigned pair =
        condition == VccZero || condition == VccNonZero ? isa::reg::vcc : isa::reg::exec;
    if (!canTestMask(read(pair), read(pair + 1)))
      return std::nullopt;
    tested = apply(Operator::Or, read(pair), read(pair + 1));
  }
  if (!tested.isExact())
    return std::nullopt;
  WaveSet nonZero = values.wavesWhere(tested);
  bool onZero = condition == Scc0 || condition == VccZero || condition == ExecZero;
  return static_cast<WaveSet>(onZero ? ~nonZero : nonZero);
}

} // namespace ldsrace::waitcheck
