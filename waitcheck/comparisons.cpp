// The half of PathFacts that decides SCC. The machine compares 32 bits, as signed or unsigned
// numbers, while a term may lie outside that range. So the facts are first split into cases, by how
// often each side has wrapped.
#include "waitcheck/path_facts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace ldsrace::waitcheck {
namespace {

constexpr int64_t mostWraps = 2;

bool isBitTest(isa::Operator op) {
  return op == isa::Operator::BitIsSet || op == isa::Operator::BitIsClear;
}

bool isEquality(isa::Operator op) {
  return op == isa::Operator::Equal || op == isa::Operator::NotEqual;
}

bool isStrict(isa::Operator op) {
  return op == isa::Operator::Less || op == isa::Operator::LessSigned;
}

int64_t wrapsOf(int64_t value) { return llvm::divideFloorSigned(value, wordValues); }

} // namespace

llvm::SmallVector<PathFacts::Outcome, 2> PathFacts::outcomes() const {
  llvm::SmallVector<Outcome, 2> result;
  for (auto& [each, hasWrapped] : casesOfTest()) {
    if (std::optional<bool> holds = each.decideTest()) {
      result.push_back({*holds, hasWrapped, std::move(each)});
      continue;
    }
    PathFacts otherwise = each;
    each.assumeTest(true);
    otherwise.assumeTest(false);
    bool mayHold = !each.relations.contradictsResidue();
    if (mayHold)
      result.push_back({true, hasWrapped, std::move(each)});
    if (!mayHold || !otherwise.relations.contradictsResidue())
      result.push_back({false, hasWrapped, std::move(otherwise)});
  }
  return result;
}

PathFacts::Cases PathFacts::casesOfTest() const {
  Cases cases{{*this, false}};
  if (!test || isBitTest(test->op))
    return cases;
  bool isSigned =
      test->op == isa::Operator::LessSigned || test->op == isa::Operator::LessEqualSigned;
  if (isEquality(test->op)) {
    Interval distance = relations.difference(test->a, test->b);
    if (wrapsOf(distance.high) - wrapsOf(distance.low - 1) <= 1) {
      cases.front().first.test->b.offset += wrapsOf(distance.high) * wordValues;
      return cases;
    }
    // Either kind of number will do, and the kind that a side already is needs no split.
    for (Interval side : {relations.difference(test->a), relations.difference(test->b)})
      isSigned |= side.low < 0 && Interval::ofWords(INT32_MIN).contains(side);
  }
  Interval numbers = Interval::ofWords(isSigned ? INT32_MIN : 0);
  for (Term Test::* side : {&Test::a, &Test::b})
    for (auto& [each, hasWrapped] : std::exchange(cases, {}))
      std::move(each).splitByWraps(side, numbers.low, hasWrapped, cases);
  // Relations may have had no room for a bound.
  for (PathFacts& each : llvm::make_first_range(cases))
    if (!numbers.contains(each.relations.difference(each.test->a)) ||
        !numbers.contains(each.relations.difference(each.test->b)))
      each.test.reset();
  return cases;
}

void PathFacts::splitByWraps(Term Test::* side, int64_t least, bool hasWrapped, Cases& cases) && {
  Term term = (*test).*side;
  Interval values = relations.difference(term);
  int64_t first = wrapsOf(values.low - least);
  int64_t last = wrapsOf(values.high - least);
  if (last - first > mostWraps) {
    relations.forgetHighBits(term.variable);
    first = last = 0;
  }
  for (int64_t wraps = first; wraps <= last; ++wraps) {
    bool isUsual = wraps == std::clamp<int64_t>(0, first, last);
    PathFacts& each =
        cases.emplace_back(wraps == last ? std::move(*this) : *this, hasWrapped || !isUsual).first;
    each.relations.assumeWithin(term, Interval::ofWords(least + wraps * wordValues));
    // The variable moves too, so that a counter which has wrapped is like one which has not.
    if (wraps != 0 && !term.isConstant())
      each.assign(term.variable, {term.variable, -wraps * wordValues});
    ((*each.test).*side).offset -= wraps * wordValues;
  }
}

std::optional<bool> PathFacts::decideTest() const {
  if (!test)
    return std::nullopt;
  auto [op, a, b] = *test;
  if (isBitTest(op)) {
    unsigned bit = b.offset & 31;
    auto [low, high] = relations.residue(a, {}, 2U << std::min(bit, 30U));
    if (!b.isConstant() || bit > 30 || low >> bit != high >> bit)
      return std::nullopt;
    return isa::apply(op, low, bit) != 0;
  }
  auto [low, high] = relations.difference(a, b);
  if (isEquality(op))
    return low > 0 || high < 0 ? std::optional(op == isa::Operator::NotEqual)
           : low == high       ? std::optional(op == isa::Operator::Equal)
                               : std::nullopt;
  int64_t most = isStrict(op) ? -1 : 0;
  return high <= most || low > most ? std::optional(high <= most) : std::nullopt;
}

void PathFacts::assumeTest(bool holds) {
  if (!test || isBitTest(test->op))
    return;
  auto [op, a, b] = *test;
  if (isEquality(op)) {
    bool areEqual = holds == (op == isa::Operator::Equal);
    for (auto [first, second] : {std::pair(a, b), std::pair(b, a)})
      if (areEqual || relations.difference(first, second).high == 0)
        relations.assumeAtMost(first.plus(areEqual ? 0 : 1), second);
    return;
  }
  if (!holds)
    std::swap(a, b);
  relations.assumeAtMost(a.plus(isStrict(op) == holds ? 1 : 0), b);
}

} // namespace ldsrace::waitcheck
