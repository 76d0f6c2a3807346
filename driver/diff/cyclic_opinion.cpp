#include "driver/diff/cyclic_opinion.h"

namespace ldsrace::diff {

// With each key, other sums have no inverse. A fault shows with all of them.
Comparison compareInCyclicRing(RingRuns& rings, fpsan::Trace::Operands operands) {
  Comparison first = rings.compare(Arithmetic::Cyclic, {.operands = operands});
  if (!first.mismatch || !first.ran(fpsan::Feature::ZeroDivisor) ||
      !first.ran(fpsan::Feature::Exponential))
    return first;

  using Place = std::tuple<uint64_t, std::string, uint64_t>;
  auto placeOf = [](const Tolerance::Element& element) {
    return Place{element.buffer[0]->number, element.buffer[0]->origin, element.offset[0]};
  };
  constexpr uint32_t lastKey = 3;
  std::set<Place> suspects;
  for (uint32_t key = 0; key < lastKey; ++key) {
    std::set<Place> differing;
    auto collect = [&](const Tolerance::Element& element) -> double {
      if (key == 0 || suspects.contains(placeOf(element)))
        differing.insert(placeOf(element));
      return INFINITY;
    };
    if (!rings.compare(Arithmetic::Cyclic, {.ofExp = key, .operands = operands}, Tolerance{collect})
             .gaps.empty())
      return first;
    suspects = std::move(differing);
  }
  return rings.compare(Arithmetic::Cyclic, {.ofExp = lastKey, .operands = operands},
                       Tolerance{[&](const Tolerance::Element& element) -> double {
                         return suspects.contains(placeOf(element)) ? 0 : INFINITY;
                       }});
}

static bool operandsOfExpChangeWith(RingRuns& rings, fpsan::Trace::Keys other) {
  auto operandsWith = [&](fpsan::Trace::Keys keys) {
    rings.compare(Arithmetic::Cyclic, keys, Tolerance::ofAnything());
    return rings.operandsOfExp();
  };
  return operandsWith({}) != operandsWith(other);
}

bool nestsExponentials(RingRuns& rings) { return operandsOfExpChangeWith(rings, {.ofExp = 1}); }

bool narrowsOperandsOfExp(RingRuns& rings) {
  return operandsOfExpChangeWith(rings, {.ofNarrow = 1});
}

} // namespace ldsrace::diff
