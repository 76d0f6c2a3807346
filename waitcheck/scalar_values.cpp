#include "waitcheck/scalar_values.h"

#include "waitcheck/evaluate.h"

namespace ldsrace::waitcheck {
namespace {

using isa::Operator;
using Kind = ScalarValue::Kind;

/// A larger set becomes unknown, which keeps the lattice finite.
constexpr size_t maxAddresses = 64;

} // namespace

void ScalarState::execute(const Step& step) {
  const isa::Instruction& instruction = *step.instruction;
  if (instruction.formula.shape == isa::Formula::Shape::ProgramCounter) {
    write(instruction.destination.first, {Kind::CodeAddress, addressSets->insert({step.end()})});
    write(instruction.destination.first + 1, {Kind::CodeAddressHigh});
  } else if (instruction.isVector) {
    forgetWrites(*this, instruction);
  } else {
    evaluate(*this, instruction);
  }
  if (!isExecZero())
    execCleared.reset();
  else if (!execCleared)
    execCleared = uint64_t{step.address};
}

bool ScalarState::isExecZero() const {
  return values[isa::reg::exec] == constant(0) && values[isa::reg::exec + 1] == constant(0);
}

void ScalarState::forget(const RegisterSet& registers) {
  registers.forEach([&](unsigned number) { write(number, unknown()); });
  if (!isExecZero())
    execCleared.reset();
}

bool ScalarState::join(const ScalarState& other) {
  bool changed = false;
  for (unsigned number = 0; number < values.size(); ++number) {
    ScalarValue& value = values[number];
    if (value == other.values[number] || value.kind == Kind::Unknown)
      continue;
    ScalarValue joined = either(value, other.values[number]);
    changed |= std::exchange(value, joined) != joined;
  }
  if (!isExecZero())
    execCleared.reset();
  return changed;
}

llvm::ArrayRef<uint64_t> ScalarState::addressesIn(isa::RegisterRange pair) const {
  ScalarValue low = read(pair.first);
  if (pair.count != 2 || low.kind != Kind::CodeAddress ||
      read(pair.first + 1).kind != Kind::CodeAddressHigh)
    return {};
  return (*addressSets)[low.payload];
}

ScalarValue ScalarState::apply(Operator op, ScalarValue a, ScalarValue b) {
  if (op == Operator::First)
    return a;
  if (isa::isUnary(op))
    b = constant(0);
  if (a.kind == Kind::Constant && b.kind == Kind::Constant)
    return constant(isa::apply(op, a.payload, b.payload));
  if (op == Operator::And && (a == constant(0) || b == constant(0)))
    return constant(0);
  if (op == Operator::AndNot && (a == constant(0) || b == constant(~0U)))
    return constant(0);
  for (ScalarValue operand : {a, b})
    if (!isa::isComparison(op) && operand.kind >= Kind::ReturnAddress)
      return {Kind::NearReturnAddress};
  if (op == Operator::Add && a.kind == Kind::Constant)
    std::swap(a, b);
  if (op != Operator::Add && op != Operator::Subtract)
    return unknown();
  // Code is within 2 GiB of itself, so the low half decides the address.
  if (a.kind == Kind::CodeAddressHigh)
    return a;
  if (a.kind == Kind::CodeAddress && b.kind == Kind::Constant)
    return displaced(a, static_cast<int32_t>(isa::apply(op, 0, b.payload)));
  return op == Operator::Add && b.kind == Kind::CodeAddressHigh ? b : unknown();
}

ScalarValue ScalarState::select(ScalarValue condition, ScalarValue ifSet, ScalarValue ifClear) {
  if (std::optional<uint32_t> isSet = condition.constant())
    return *isSet != 0 ? ifSet : ifClear;
  return either(ifSet, ifClear);
}

ScalarValue ScalarState::either(ScalarValue a, ScalarValue b) {
  if (a == b)
    return a;
  if (a.kind >= Kind::ReturnAddress && b.kind >= Kind::ReturnAddress)
    return {Kind::NearReturnAddress};
  if (a.kind != Kind::CodeAddress || b.kind != Kind::CodeAddress)
    return unknown();
  std::vector<uint64_t> addresses;
  std::ranges::set_union((*addressSets)[a.payload], (*addressSets)[b.payload],
                         std::back_inserter(addresses));
  if (addresses.size() > maxAddresses)
    return unknown();
  return {Kind::CodeAddress, addressSets->insert(addresses)};
}

ScalarValue ScalarState::displaced(ScalarValue address, int32_t distance) {
  std::vector<uint64_t> addresses = (*addressSets)[address.payload];
  for (uint64_t& each : addresses)
    each += distance;
  std::ranges::sort(addresses);
  return {Kind::CodeAddress, addressSets->insert(addresses)};
}

} // namespace ldsrace::waitcheck
