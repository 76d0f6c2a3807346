#include "runtime/proof/values.h"

namespace ldsrace::proof {

/// What one value costs beside its ranges, in ranges.
constexpr uint64_t overhead = 16;

ValueTable::ValueTable(uint32_t threadCount, uint32_t waveSize, Fuel& fuel)
    : threadCount(threadCount), waveSize(waveSize), fuel(fuel) {
  inAllThreads(Range::of(0), true); // Id 0, which unused operands have.
}

ValueTable::Id ValueTable::add(std::vector<Range> ranges, bool isUniform) {
  fuel.burn(ranges.size() + overhead);
  Range bounds = ranges[0];
  uint64_t spans = 0;
  for (Range range : ranges) {
    bounds = hull(bounds, range);
    spans |= range.low ^ range.high;
  }
  if (bounds.isExact())
    ranges.resize(1);
  bool isShort = ranges.size() == 1;
  values.push_back({std::move(ranges), bounds, spans == 0, isUniform || bounds.isExact()});
  Id id = values.size() - 1;
  return isShort ? canonical(id) : id;
}

ValueTable::Id ValueTable::inAllThreads(Range range, bool isUniform) {
  return add({range}, isUniform);
}

ValueTable::Id ValueTable::canonical(Id id) {
  auto [entry, isNew] = canonicalIds.try_emplace(id);
  if (isNew) {
    const Value& value = values[id];
    std::string_view bytes(reinterpret_cast<const char*>(value.ranges.data()),
                           value.ranges.size() * sizeof(Range));
    entry->second = byContents[value.isUniform ? 1 : 0].try_emplace(bytes, id).first->second;
  }
  return entry->second;
}

template <typename Function>
ValueTable::Id ValueTable::map(std::array<Id, 3> operands, Function function) {
  size_t count = 1;
  bool isUniform = true;
  std::array<const Range*, 3> at{};
  std::array<size_t, 3> stride{};
  for (size_t i = 0; i < 3; ++i) {
    const Value& operand = values[operands[i]];
    count = std::max(count, operand.ranges.size());
    isUniform &= operand.isUniform;
    at[i] = operand.ranges.data();
    stride[i] = operand.ranges.size() == 1 ? 0 : 1;
  }
  std::vector<Range> ranges(count);
  for (size_t thread = 0; thread < count; ++thread)
    ranges[thread] =
        function(at[0][thread * stride[0]], at[1][thread * stride[1]], at[2][thread * stride[2]]);
  return add(std::move(ranges), isUniform);
}

ValueTable::Id ValueTable::compute(const Operation& operation, std::array<Id, 3> operands) {
  const Arithmetic math(operation.bits);
#define BINARY(opcode, function)                                                                   \
  case Opcode::opcode:                                                                             \
    return map(operands, [math](Range a, Range b, Range) { return math.function(a, b); })
  switch (operation.opcode) {
    BINARY(Add, add);
    BINARY(Subtract, subtract);
    BINARY(Multiply, multiply);
    BINARY(Divide, divide);
    BINARY(Remainder, remainder);
    BINARY(SignedDivide, signedDivide);
    BINARY(SignedRemainder, signedRemainder);
    BINARY(ShiftLeft, shiftLeft);
    BINARY(ShiftRight, shiftRight);
    BINARY(And, bitAnd);
    BINARY(Or, bitOr);
    BINARY(Xor, bitXor);
    BINARY(Minimum, minimum);
    BINARY(Maximum, maximum);
    BINARY(Equal, equal);
    BINARY(Less, less);
  case Opcode::Truncate:
    return map(operands, [math](Range a, Range, Range) { return math.truncate(a); });
  case Opcode::ReverseBits:
    return map(operands, [math](Range a, Range, Range) { return math.reverseBits(a); });
  case Opcode::SignExtend:
    return map(operands,
               [&](Range a, Range, Range) { return math.signExtend(a, operation.constant); });
  case Opcode::Select:
    if (Range condition = values[operands[0]].bounds; condition.isExact())
      return operands[condition.low != 0 ? 1 : 2];
    return map(operands, [](Range c, Range a, Range b) { return Arithmetic::select(c, a, b); });
  default:
    return inAllThreads(math.anything(), false);
  }
#undef BINARY
}

ValueTable::Id ValueTable::apply(const Operation& operation, std::array<Id, 3> operands) {
  fuel.burn(overhead / 4);
  uint64_t what =
      operation.constant << 16 | operation.bits << 8 | static_cast<uint8_t>(operation.opcode);
  auto [entry, isNew] = results.try_emplace({what, operands});
  if (isNew)
    entry->second = compute(operation, operands);
  return entry->second;
}

ValueTable::Id ValueTable::firstLane(Id id, const Threads& active, bool isCertain) {
  const Value& value = values[id];
  if (value.ranges.size() == 1)
    return id;
  std::vector<Range> ranges(threadCount);
  for (uint32_t first = 0; first < threadCount; first += waveSize) {
    uint32_t end = std::min(first + waveSize, threadCount);
    Range all = {~uint64_t{0}, 0};
    for (uint32_t thread = first; thread < end && (!isCertain || all.low > all.high); ++thread)
      all = active[thread] ? hull(all, value[thread]) : all;
    std::fill(ranges.begin() + first, ranges.begin() + end,
              all.low <= all.high ? all : value[first]);
  }
  return canonical(add(std::move(ranges), value.isUniform));
}

ValueTable::Id ValueTable::merge(Id one, const Threads& withOne, Id other,
                                 const Threads& withOther) {
  const Value &first = values[one], &second = values[other];
  if (one == other && (first.isExact || !first.isUniform))
    return one;
  // Threads on neither side take a value of another, so that they do not widen the bounds.
  std::vector<Range> ranges(threadCount, first[withOne._Find_first()]);
  for (uint32_t thread = 0; thread < threadCount; ++thread) {
    if (withOne[thread])
      ranges[thread] = withOther[thread] ? hull(first[thread], second[thread]) : first[thread];
    else if (withOther[thread])
      ranges[thread] = second[thread];
  }
  return canonical(add(std::move(ranges), false));
}

const std::array<Threads, 2>& ValueTable::outcomes(Id condition) {
  auto [entry, isNew] = knownOutcomes.try_emplace(condition);
  if (isNew) {
    const Value& value = values[condition];
    for (uint32_t thread = 0; thread < threadCount; ++thread) {
      entry->second[0][thread] = value[thread].low == 0;
      entry->second[1][thread] = value[thread].high != 0;
    }
  }
  return entry->second;
}

} // namespace ldsrace::proof
