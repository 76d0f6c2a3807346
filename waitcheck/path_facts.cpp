#include "waitcheck/path_facts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <numeric>

namespace ldsrace::waitcheck {
namespace {

using enum isa::Operator;
using isa::Operand;
using isa::Operator;
using Flag = isa::Formula::Flag;
using Shape = isa::Formula::Shape;

/// A field of more bits would mean too many phases.
constexpr int maxFieldBits = 3;
constexpr uint64_t maxModulus = 1 << 20;

Term constantTerm(uint32_t value) { return {Term::zero, static_cast<int32_t>(value)}; }

/// SCC and EXEC are left out.
bool isVariable(const Operand& operand) {
  return operand.kind == Operand::Kind::Register && operand.registers.count == 1 &&
         operand.registers.first < isa::reg::exec;
}

bool isUnderstood(Operator op) {
  return llvm::is_contained(
      {First, Add, Subtract, Remainder, And, KeepLowBits, ShiftRight, ShiftRightSigned}, op);
}

bool isArithmetic(const isa::Instruction& instruction) {
  const isa::Formula& formula = instruction.formula;
  return !instruction.isVector && formula.shape == Shape::Plain && isUnderstood(formula.first) &&
         (formula.second == None || formula.second == KeepLowBits) &&
         instruction.destination.first < isa::reg::exec;
}

/// The modulus that serves two needs. Past the largest, the first stays: needs only ever grow.
uint32_t both(uint32_t first, uint32_t second) {
  if (first == 0 || second <= 1)
    return std::max(first, second);
  uint64_t common = std::lcm<uint64_t>(first, second);
  return common <= maxModulus ? common : first;
}

/// The modulus of one operand that decides the result's residue, or 1 if it is too large.
uint32_t modulusBehind(Operator op, const Operand& other, uint32_t modulus) {
  if (op == First || op == Add || op == Subtract)
    return modulus;
  if (other.kind != Operand::Kind::Constant)
    return 1;
  if (op == Remainder)
    return other.constant;
  uint64_t needed = 1;
  if (op == ShiftRight || op == ShiftRightSigned) {
    needed = modulus == 1 ? 1 : uint64_t{modulus} << (other.constant % 32);
  } else {
    uint32_t mask = op == And           ? other.constant
                    : op == KeepLowBits ? isa::apply(BitMask, other.constant, 0)
                                        : isa::apply(ShiftLeft, 1, other.constant);
    if (static_cast<int>(std::bit_width(mask)) - std::countr_zero(mask) <= maxFieldBits)
      needed <<= std::bit_width(mask);
  }
  return needed <= maxModulus ? needed : 1;
}

} // namespace

bool extractsField(const isa::Instruction& instruction) {
  const auto& [a, b, c] = instruction.sources;
  if (!isArithmetic(instruction))
    return false;
  if (instruction.formula.first == And)
    return modulusBehind(And, a, 1) != 1 || modulusBehind(And, b, 1) != 1;
  return instruction.formula.first == Remainder ||
         (instruction.formula.second == KeepLowBits && modulusBehind(KeepLowBits, c, 1) != 1);
}

Needs& Needs::operator|=(const Needs& other) {
  for (auto [own, more] : llvm::zip(moduli, other.moduli))
    if (own != more)
      own = both(own, more);
  return *this;
}

bool Needs::passBack(const isa::Instruction& instruction, bool wantsFields) {
  const isa::Formula& formula = instruction.formula;
  const auto& [a, b, c] = instruction.sources;
  uint32_t modulus = wantsFields && extractsField(instruction) ? 1 : 0;
  for (isa::RegisterRange range : instruction.writes)
    for (unsigned number = range.first; number < std::min<size_t>(range.end(), moduli.size());
         ++number)
      modulus = both(modulus, std::exchange(moduli[number], 0));
  if (modulus == 0)
    return false;

  auto need = [&](const Operand& operand, uint32_t wanted) {
    if (isVariable(operand))
      moduli[operand.registers.first] = both(moduli[operand.registers.first], wanted);
  };
  if (isArithmetic(instruction)) {
    if (formula.second != None)
      modulus = modulusBehind(formula.second, c, modulus);
    need(a, modulusBehind(formula.first, b, modulus));
    need(b, modulusBehind(formula.first, a, modulus));
  } else if (formula.shape == Shape::Compare) {
    // Either side may learn its residue from the other.
    for (const Operand& each : {a, b})
      modulus = both(modulus, isVariable(each) ? moduli[each.registers.first] : 1);
    if (formula.first == BitIsSet || formula.first == BitIsClear)
      modulus = modulusBehind(BitIsSet, b, 1);
    need(a, modulus);
    need(b, modulus);
  }
  return true;
}

Term PathFacts::simplified(Term term) const {
  Interval values = relations.difference(term);
  return values.width() == 0 ? constantTerm(values.low) : term;
}

std::optional<Term> PathFacts::termOf(const Operand& operand) const {
  if (operand.kind == Operand::Kind::Constant)
    return constantTerm(operand.constant);
  if (isVariable(operand))
    return simplified({static_cast<uint8_t>(operand.registers.first)});
  return std::nullopt;
}

std::optional<uint32_t> PathFacts::constantIn(unsigned number) const {
  Term term = simplified({static_cast<uint8_t>(number)});
  return term.isConstant() ? std::optional<uint32_t>(term.offset) : std::nullopt;
}

void PathFacts::execute(const isa::Instruction& instruction) {
  const isa::Formula& formula = instruction.formula;
  if (formula.shape != Shape::Compare && !isArithmetic(instruction)) {
    for (isa::RegisterRange range : instruction.writes)
      for (unsigned number = range.first; number < range.end(); ++number)
        forget(number);
    return;
  }
  std::optional<Term> a = termOf(instruction.sources[0]);
  std::optional<Term> b = formula.first == First ? Term() : termOf(instruction.sources[1]);
  if (formula.shape == Shape::Compare)
    return compare(formula.first, a, b);

  auto result = static_cast<uint8_t>(instruction.destination.first);
  if (formula.flag == Flag::Borrow)
    compare(Less, a, b);
  else if (instruction.writes.size() > 1)
    test.reset();
  compute(result, formula.first, a, b);
  if (formula.second != None)
    compute(result, formula.second, simplified({result}), termOf(instruction.sources[2]));
  if (formula.flag == Flag::NonZero)
    compare(NotEqual, simplified({result}), Term());
}

void PathFacts::compare(Operator op, std::optional<Term> a, std::optional<Term> b) {
  test = a && b ? std::optional<Test>({op, *a, *b}) : std::nullopt;
}

void PathFacts::compute(uint8_t result, Operator op, std::optional<Term> a, std::optional<Term> b) {
  if (!a || !b)
    return forget(result);
  if (a->isConstant() && b->isConstant())
    return assign(result, constantTerm(isa::apply(op, a->offset, b->offset)));
  if (a->isConstant() && (op == Add || op == And))
    std::swap(a, b);
  if (!b->isConstant())
    return forget(result);
  auto amount = static_cast<uint32_t>(b->offset);
  if (op == And || op == KeepLowBits)
    return mask(result, *a, op == And ? amount : isa::apply(BitMask, amount, 0));
  if (op == Remainder)
    return takeRemainder(result, *a, amount);
  if (op == ShiftRight || op == ShiftRightSigned)
    return shiftRight(result, *a, amount % 32, op == ShiftRightSigned);
  assign(result, a->plus(op == Subtract ? -b->offset : b->offset));
}

void PathFacts::assign(uint8_t result, Term value) {
  if (value.variable != result)
    forget(result);
  else if (test)
    for (Term* side : {&test->a, &test->b})
      side->offset -= side->variable == result ? value.offset : 0;
  relations.assign(result, value);
}

void PathFacts::assignRange(uint8_t result, Interval values) {
  forget(result);
  relations.assumeWithin({result}, values);
}

void PathFacts::mask(uint8_t result, Term value, uint32_t bits) {
  if (bits == 0 || bits > INT32_MAX)
    return bits == 0 ? assign(result, {}) : forget(result);
  auto [low, high] = relations.residue(value, {}, 1U << std::bit_width(bits));
  if (low >> std::countr_zero(bits) == high >> std::countr_zero(bits))
    assign(result, constantTerm(low & bits));
  else
    assignRange(result, {0, bits});
}

void PathFacts::takeRemainder(uint8_t result, Term value, uint32_t divisor) {
  bool isItsBits = Interval::ofWords(0).contains(relations.difference(value));
  Interval values = isItsBits || std::has_single_bit(divisor)
                        ? relations.residue(value, {}, divisor)
                        : Interval();
  assignRange(result, values.high < divisor ? values : Interval{0, divisor - 1});
}

void PathFacts::shiftRight(uint8_t result, Term value, unsigned distance, bool isSigned) {
  if (distance == 0)
    return assign(result, value);
  auto shifted = [&](Interval each) {
    return Interval{each.low >> distance, each.high >> distance};
  };
  Interval values = relations.difference(value);
  if (Interval all = Interval::ofWords(isSigned ? INT32_MIN : 0); !all.contains(values))
    values = all;
  Relations before = relations;
  assignRange(result, shifted(values));
  for (uint64_t modulus = 2; modulus <= 1 << maxFieldBits && modulus << distance <= maxModulus;
       modulus *= 2)
    relations.assumeResidue(result, shifted(before.residue(value, {}, modulus << distance)),
                            modulus);
}

void PathFacts::forget(unsigned number) {
  if (number > isa::reg::scc)
    return;
  if (test && (number == isa::reg::scc || test->a.variable == number || test->b.variable == number))
    test.reset();
  relations.forget(number);
}

void PathFacts::keepOnly(const Needs& needs) {
  if (needs.moduli[isa::reg::scc] == 0)
    test.reset();
  else if (auto all = outcomes(); llvm::all_equal(llvm::map_range(all, std::mem_fn(&Outcome::scc))))
    test = {all.front().scc ? Equal : NotEqual, {}, {}};
  relations.keepOnly([&](uint8_t variable) {
    bool isTested = test && (test->a.variable == variable || test->b.variable == variable);
    return std::max(needs.moduli[variable], isTested ? 1U : 0U);
  });
}

} // namespace ldsrace::waitcheck
