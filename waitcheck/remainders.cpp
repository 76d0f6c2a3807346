// The sequences differ, so they are recognised by what they do. For each residue r, the steps are
// run on the whole progression r, r + d, r + 2d and so on at once, and must give the constant r.
// Where a quotient's estimate stops being a progression, the run ends and the next one starts.
#include "waitcheck/remainders.h"

#include "waitcheck/evaluate.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace ldsrace::waitcheck {
namespace {

using isa::Operator;
using Shape = isa::Formula::Shape;

constexpr uint32_t maxDivisor = 8;
constexpr size_t longestSequence = 64;
constexpr unsigned maxRuns = 8;

/// The hardware's reciprocal is one of the two floats around the true one. Given the nearer, this
/// is the other.
uint32_t fartherReciprocal(uint32_t operand, uint32_t nearer) {
  double product = double{std::bit_cast<float>(operand)} * std::bit_cast<float>(nearer);
  return product > 1 ? nearer - 1 : product < 1 ? nearer + 1 : nearer;
}

/// start + step * i, for each i up to the run's last.
struct Progression {
  uint32_t start = 0;
  uint32_t step = 0;
  bool isLaneMask = false; ///< Then `start` is the bit of each active lane.

  bool operator==(const Progression&) const = default;
};

/// One lane stands for all.
class ProgressionMachine {
public:
  using Value = std::optional<Progression>;

  ProgressionMachine(llvm::ArrayRef<Step> steps, unsigned input, bool roundsBadly)
      : steps(steps), input(input), roundsBadly(roundsBadly) {}

  Value resultFor(Progression dividend) {
    last = dividend.step == 0 ? 0 : (UINT32_MAX - dividend.start) / dividend.step;
    registers.clear();
    write(input, dividend);
    for (const Step& step : steps)
      execute(*step.instruction);
    return read(steps.back().instruction->destination.first);
  }

  bool takesRemainderBy(uint32_t divisor) {
    for (uint32_t residue = 0; residue < divisor; ++residue) {
      unsigned runs = 0;
      for (uint64_t start = residue; start <= UINT32_MAX; start += (last + 1) * divisor)
        if (++runs > maxRuns ||
            resultFor({static_cast<uint32_t>(start), divisor}) != constant(residue))
          return false;
    }
    return true;
  }

  // For evaluate().
  static Value unknown() { return std::nullopt; }
  static Value sharedAperture() { return std::nullopt; }
  static Value constant(uint32_t value) { return Progression{value}; }
  [[nodiscard]] Value read(unsigned number) const {
    Value value = registers.lookup(number);
    return value && value->isLaneMask ? unknown() : value;
  }
  void write(unsigned number, Value value) { registers[number] = value; }
  static Value select(Value condition, Value ifSet, Value ifClear) {
    return !condition || condition->step != 0 ? unknown() : condition->start != 0 ? ifSet : ifClear;
  }

  Value apply(Operator op, Value a, Value b) {
    if (isa::isUnary(op))
      b = constant(0);
    if (!a || !b || op == Operator::First)
      return op == Operator::First ? a : unknown();
    uint32_t start = isa::apply(op, a->start, b->start);
    if (a->step == 0 && b->step == 0)
      return constant(op == Operator::Reciprocal && roundsBadly ? fartherReciprocal(a->start, start)
                                                                : start);
    if (op == Operator::Add || op == Operator::Subtract)
      return Progression{start, isa::apply(op, a->step, b->step)};
    if (a->step == 0 && (op == Operator::Multiply || op == Operator::MultiplyHigh))
      std::swap(a, b);
    if (b->step != 0)
      return unknown();
    if (op == Operator::Multiply || op == Operator::ShiftLeft)
      return Progression{start, isa::apply(op, a->step, b->start)};
    if (op == Operator::MultiplyHigh)
      return scale(*a, b->start, 32);
    return op == Operator::ShiftRight ? scale(*a, 1, b->start % 32) : unknown();
  }

private:
  /// (value * factor) >> shift. Shortens the run to where that is a progression.
  Value scale(Progression value, uint64_t factor, unsigned shift) {
    last = std::min<uint64_t>(last, (UINT32_MAX - value.start) / value.step);
    auto at = [&](uint64_t index) { return (value.start + value.step * index) * factor >> shift; };
    uint64_t step = llvm::divideNearest(value.step * factor, uint64_t{1} << shift);
    // The two differ by a linear function rounded down, so once apart they stay apart.
    auto fits = [&](uint64_t index) { return at(index) == at(0) + step * index; };
    if (!fits(last))
      last = *llvm::partition_point(llvm::seq(last + 1), fits) - 1;
    return Progression{static_cast<uint32_t>(at(0)), static_cast<uint32_t>(step)};
  }

  void execute(const isa::Instruction& instruction) {
    auto source = [&](unsigned index) { return valueOf(*this, instruction.sources[index]); };
    Value result;
    if (instruction.formula.shape == Shape::CompareLanes) {
      result = apply(instruction.formula.first, source(0), source(1));
      if (result)
        result->isLaneMask = true;
    } else if (instruction.formula.shape == Shape::SelectLanes) {
      unsigned pair = instruction.sources[2].registers.first;
      if (Value mask = registers.lookup(pair);
          mask && mask->isLaneMask && mask == registers.lookup(pair + 1))
        result = select(mask, source(1), source(0));
    } else if (instruction.formula.shape == Shape::FirstLane) {
      result = source(0);
    } else {
      return evaluate(*this, instruction);
    }
    forgetWrites(*this, instruction);
    for (unsigned half = 0; half < instruction.destination.count; ++half)
      write(instruction.destination.first + half, result);
  }

  llvm::ArrayRef<Step> steps;
  unsigned input;
  bool roundsBadly; ///< A reciprocal is the farther one.
  uint64_t last = 0;
  llvm::SmallDenseMap<unsigned, Value, 64> registers;
};

} // namespace

std::optional<isa::Instruction> recognizeRemainder(llvm::ArrayRef<Step> steps) {
  isa::Instruction result = *steps.back().instruction;
  auto& [dividend, product, unused] = result.sources;
  if (result.isVector || result.formula.first != Operator::Subtract || dividend.registers.empty() ||
      product.registers.empty())
    return std::nullopt;
  auto lastWriteTo = [&](isa::RegisterRange range) {
    return std::find_if(steps.rbegin() + 1, steps.rend(), [&](const Step& step) {
      const auto& writes = step.instruction->writes;
      return step.has(isa::Calls) || writes.overlaps(range) || writes.overlaps(isa::execMask);
    });
  };
  steps = steps.take_back(longestSequence);
  steps = {lastWriteTo(dividend.registers).base(), steps.end()};
  auto multiplication = lastWriteTo(product.registers);
  if (multiplication == steps.rend() ||
      multiplication->instruction->formula.first != Operator::Multiply)
    return std::nullopt;

  ProgressionMachine machine(steps, dividend.registers.first, false);
  uint32_t divisor = 1;
  while (divisor < maxDivisor && machine.resultFor({divisor}) == Progression{divisor})
    ++divisor;
  if (!machine.takesRemainderBy(divisor) ||
      !ProgressionMachine(steps, dividend.registers.first, true).takesRemainderBy(divisor))
    return std::nullopt;
  result.formula = {Shape::Plain, Operator::Remainder};
  product = isa::Operand::ofConstant(divisor);
  return result;
}

} // namespace ldsrace::waitcheck
