#include "waitcheck/relations.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <bitset>
#include <numeric>

namespace ldsrace::waitcheck {
namespace {

/// Bounds grow with the square of the variables. Leaving one out only loses knowledge.
constexpr size_t maxBounds = 160;

constexpr int64_t largestBound = 4 * wordValues;
/// Where a counter's own bounds stop when they are widened, so that it is still known not to wrap.
constexpr std::array<int64_t, 8> thresholds{
    -1, 0, 1 << 30, INT32_MAX - 1, INT32_MAX, wordValues / 2, UINT32_MAX - 1, UINT32_MAX};

constexpr auto pairOf = [](const auto& bound) { return bound.a << 8 | bound.b; };

} // namespace

int64_t Relations::most(uint8_t a, uint8_t b) const {
  if (a == b)
    return 0;
  const Bound* bound = std::ranges::lower_bound(bounds, a << 8 | b, {}, pairOf);
  return bound != bounds.end() && bound->a == a && bound->b == b ? bound->most : Interval::infinity;
}

void Relations::tighten(Bound bound) {
  if (bound.a == bound.b || std::abs(bound.most) > largestBound)
    return;
  Bound* place = std::ranges::lower_bound(bounds, pairOf(bound), {}, pairOf);
  if (place != bounds.end() && pairOf(*place) == pairOf(bound))
    place->most = std::min(place->most, bound.most);
  else if (bounds.size() < maxBounds)
    bounds.insert(place, bound);
}

Interval Relations::difference(Term a, Term b) const {
  int64_t offset = a.offset - b.offset;
  return {offset - most(b.variable, a.variable), offset + most(a.variable, b.variable)};
}

Interval Relations::residue(Term a, Term b, uint32_t modulus) const {
  Interval best = difference(a, b);
  for (const Residue& known : residues) {
    if (known.modulus % modulus != 0)
      continue;
    Interval first = difference(a, {known.a});
    Interval second = difference({known.b}, b);
    Interval sum{first.low + known.low + second.low,
                 first.high + known.low + known.width + second.high};
    if (sum.width() < best.width())
      best = sum;
  }
  int64_t low = llvm::mod(best.low, modulus);
  return {low, low + best.width()};
}

bool Relations::contradictsResidue() const {
  return llvm::any_of(residues, [&](const Residue& known) {
    Interval values = difference({known.a}, {known.b});
    int64_t first = llvm::mod(values.low - known.low, known.modulus);
    return first > known.width && first + values.width() < known.modulus;
  });
}

void Relations::assumeAtMost(Term a, Term b) {
  int64_t distance = b.offset - a.offset;
  if (most(a.variable, b.variable) <= distance)
    return;
  llvm::SmallVector<Bound, 16> below{{a.variable, a.variable, 0}};
  llvm::SmallVector<Bound, 16> above{{b.variable, b.variable, 0}};
  for (const Bound& bound : bounds) {
    if (bound.b == a.variable)
      below.push_back(bound);
    if (bound.a == b.variable)
      above.push_back(bound);
  }
  for (const Bound& first : below)
    for (const Bound& last : above)
      tighten({first.a, last.b, first.most + distance + last.most});
}

void Relations::assumeWithin(Term term, Interval values) {
  assumeAtMost({Term::zero, values.low}, term);
  assumeAtMost(term, {Term::zero, values.high});
}

void Relations::assumeResidue(uint8_t variable, Interval values, uint32_t modulus) {
  if (values.width() + 1 < modulus)
    residues.push_back({variable, Term::zero, modulus, values.low, values.width()});
}

void Relations::assign(uint8_t variable, Term value) {
  auto sign = [&](const auto& pair) { return (pair.a == variable) - (pair.b == variable); };
  if (value.variable == variable) {
    for (Bound& bound : bounds)
      bound.most += sign(bound) * value.offset;
    llvm::erase_if(bounds, [](const Bound& bound) { return std::abs(bound.most) > largestBound; });
    for (Residue& known : residues)
      known.low += sign(known) * value.offset;
    return;
  }
  forget(variable);
  assumeAtMost({variable}, value);
  assumeAtMost(value, {variable});
  for (Residue known : llvm::to_vector(residues))
    if (known.a == value.variable)
      residues.push_back({variable, known.b, known.modulus, known.low + value.offset, known.width});
}

void Relations::forget(uint8_t variable) {
  auto mentions = [&](const auto& pair) { return pair.a == variable || pair.b == variable; };
  llvm::erase_if(bounds, mentions);
  llvm::erase_if(residues, mentions);
}

void Relations::forgetHighBits(uint8_t variable) {
  // Those at a small distance from it move along, and so stay there.
  std::bitset<Term::zero + 1> moves;
  moves.set(variable);
  for (const Bound& bound : bounds)
    if (bound.a == variable && bound.b != Term::zero &&
        difference({variable}, {bound.b}).width() < wordValues)
      moves.set(bound.b);
  auto isTorn = [&](const auto& pair) { return moves[pair.a] != moves[pair.b]; };
  llvm::erase_if(bounds, isTorn);
  for (Residue& known : residues)
    if (isTorn(known))
      known.modulus = std::gcd(known.modulus, wordValues);
}

void Relations::keepOnly(llvm::function_ref<uint32_t(uint8_t)> modulusOf) {
  auto isKept = [&](uint8_t each) { return each == Term::zero || modulusOf(each) != 0; };
  std::bitset<Term::zero + 1> isListed;
  llvm::SmallVector<uint8_t, 16> variables;
  auto list = [&](const auto& pairs) {
    for (const auto& pair : pairs)
      for (uint8_t each : {pair.a, pair.b})
        if (!isListed[each] && each != Term::zero && isKept(each)) {
          isListed.set(each);
          variables.push_back(each);
        }
  };
  list(bounds);
  list(residues);
  std::ranges::sort(variables);

  llvm::SmallVector<Residue, 2> kept;
  for (uint8_t variable : variables) {
    uint32_t modulus = modulusOf(variable);
    auto keep = [&](uint8_t other) {
      Interval values = residue({variable}, {other}, modulus);
      bool saysSomething = values.width() + 1 < modulus;
      if (saysSomething)
        kept.push_back({variable, other, modulus, values.low, values.width()});
      return saysSomething;
    };
    // A loop that counts a copy of its limit down to zero has its phase in their difference.
    if (modulus != 1 && !keep(Term::zero))
      for (uint8_t other : variables)
        if (other != variable)
          keep(other);
  }
  residues = std::move(kept);
  llvm::erase_if(bounds, [&](const Bound& bound) { return !isKept(bound.a) || !isKept(bound.b); });
}

void Relations::widenBy(const Relations& other) {
  auto holds = [&](const Bound& bound) { return other.most(bound.a, bound.b) <= bound.most; };
  llvm::SmallVector<Bound, 12> broken;
  llvm::copy_if(bounds, std::back_inserter(broken), std::not_fn(holds));
  llvm::erase_if(bounds, std::not_fn(holds));
  for (auto [a, b, unused] : broken) {
    if (a != Term::zero && b != Term::zero)
      continue;
    int64_t implied = Interval::infinity;
    for (const Bound& first : bounds)
      if (first.a == a)
        implied = std::min(implied, first.most + most(first.b, b));
    const int64_t* threshold = std::ranges::lower_bound(thresholds, other.most(a, b));
    tighten({a, b, implied > largestBound && threshold != thresholds.end() ? *threshold : implied});
  }
}

} // namespace ldsrace::waitcheck
