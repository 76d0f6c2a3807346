// The laws of the rings, on random bit patterns. FPSan is sound only as far as these hold.
#include "runtime/fpsan/operations.h"

#include <gtest/gtest.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

namespace ldsrace::fpsan {
namespace {

constexpr int rounds = 20000;

/// Favours the patterns at the edges of a format, and those that a narrower format holds.
template <typename F>
F::Word anyBits(std::mt19937_64& random) {
  typename F::Word bits = random() & F::allBits;
  switch (random() % 8) {
  case 0:
    return bits & (F::signBit | 3);
  case 1:
    return bits | F::infinity;
  case 2:
    return bits & ~(F::fractionMask >> random() % F::fractionBits);
  default:
    return bits;
  }
}

template <typename F>
F::Word anyFinite(std::mt19937_64& random) {
  typename F::Word bits = anyBits<F>(random);
  return F::isFinite(bits) ? bits : anyFinite<F>(random);
}

template <typename F>
double valueOf(typename F::Word bits) {
  Dyadic value = Dyadic::of<F>(bits);
  return std::ldexp(static_cast<double>(value.significand), value.exponent) *
         (value.isNegative ? -1 : 1);
}

template <typename Ring>
class Laws : public testing::Test {
protected:
  using F = Ring::F;
  using Word = F::Word;

  /// Infinities are elements of the scrambled ring only.
  Word draw() {
    Word bits = anyBits<F>(random);
    return !Ring::hasNans || F::isFinite(canonical(bits)) ? bits : draw();
  }
  static Word modulus() {
    if constexpr (Ring::hasNans)
      return Ring::modulus;
    return 2;
  }
  static Word canonical(Word x) { return Ring::extract(Ring::embed(x)); }

  std::mt19937_64 random{1};
};

using Rings = testing::Types<Scrambled<F16>, Scrambled<Bf16>, Scrambled<F32>, Scrambled<F64>,
                             Algebraic<F16>, Algebraic<Bf16>, Algebraic<F32>, Algebraic<F64>,
                             Square<F16>, Square<Bf16>, Square<F32>, Square<F64>, SmallSquare<Bf16>,
                             SmallSquare<F32>, Cyclic<F16>, Cyclic<Bf16>, Cyclic<F32>, Cyclic<F64>>;
TYPED_TEST_SUITE(Laws, Rings);

TYPED_TEST(Laws, FormACommutativeRing) {
  using O = Operations<TypeParam>;
  for (int round = 0; round < rounds; ++round) {
    auto a = this->draw(), b = this->draw(), c = this->draw();
    ASSERT_EQ(O::add(a, b), O::add(b, a));
    ASSERT_EQ(O::multiply(a, b), O::multiply(b, a));
    ASSERT_EQ(O::add(O::add(a, b), c), O::add(a, O::add(b, c)));
    ASSERT_EQ(O::multiply(O::multiply(a, b), c), O::multiply(a, O::multiply(b, c)));
    ASSERT_EQ(O::multiply(a, O::add(b, c)), O::add(O::multiply(a, b), O::multiply(a, c)));
    ASSERT_EQ(O::fma(a, b, c), O::add(O::multiply(a, b), c));
    ASSERT_EQ(O::add(a, 0), this->canonical(a));
    ASSERT_EQ(O::multiply(a, O::F::one), this->canonical(a));
    ASSERT_EQ(O::multiply(a, O::F::one | O::F::signBit), O::negate(a));
    ASSERT_EQ(O::subtract(a, b), O::add(a, O::negate(b)));
    ASSERT_EQ(O::subtract(a, a), 0U);
  }
}

TYPED_TEST(Laws, DivideMultiplicatively) {
  using O = Operations<TypeParam>;
  for (int round = 0; round < rounds; ++round) {
    auto a = this->draw(), b = this->draw();
    ASSERT_EQ(O::reciprocal(O::reciprocal(a)), this->canonical(a));
    ASSERT_EQ(O::reciprocal(O::multiply(a, b)), O::multiply(O::reciprocal(a), O::reciprocal(b)));
    if (std::gcd(TypeParam::embed(a), this->modulus()) == 1)
      ASSERT_EQ(O::multiply(a, O::reciprocal(a)), O::F::one);
  }
}

TYPED_TEST(Laws, OrderElementsTotallyAndInputsTruly) {
  using O = Operations<TypeParam>;
  using F = O::F;
  for (int round = 0; round < rounds; ++round) {
    auto a = this->draw(), b = this->draw(), c = this->draw();
    ASSERT_EQ(O::maximum(a, b), O::maximum(b, a));
    ASSERT_EQ(O::maximum(O::maximum(a, b), c), O::maximum(a, O::maximum(b, c)));
    ASSERT_EQ(O::minimum(O::minimum(a, b), c), O::minimum(a, O::minimum(b, c)));
    ASSERT_EQ(O::maximum(a, F::infinity | F::signBit), a);
    ASSERT_EQ(O::minimum(a, F::infinity), a);
    if (O::compare(a, b) == Equal)
      continue;
    ASSERT_EQ(O::maximum(a, b), O::compare(a, b) == Greater ? a : b);
    if (F::isFinite(a) && F::isFinite(b))
      ASSERT_EQ(O::compare(a, b), valueOf<F>(a) < valueOf<F>(b) ? Less : Greater);
  }
}

TYPED_TEST(Laws, TellFunctionsAndSignsApart) {
  using O = Operations<TypeParam>;
  int collisions = 0;
  for (int round = 0; round < rounds; ++round) {
    auto a = O::opaque(this->draw() + round % 2, round), b = O::opaque(a, 1);
    for (auto other : {O::opaque(a, mixed(2)), O::sqrt(a), O::exp2(a), O::sin(a), O::cos(a),
                       O::negate(b), O::opaque(O::negate(a), 1)})
      collisions += other == b;
  }
  // By chance, the smallest field has 34.
  if (this->modulus() != 61 * 61) // Only a mismatch counts there.
    EXPECT_LT(collisions, O::F::bits == 16 ? 70 : 2);
}

template <typename F>
class Formats : public testing::Test {
protected:
  std::mt19937_64 random{2};
};
using AllFormats = testing::Types<F16, Bf16, F32, F64>;
TYPED_TEST_SUITE(Formats, AllFormats);

TYPED_TEST(Formats, ScramblingIsABijection) {
  using Ring = Scrambled<TypeParam>;
  for (uint32_t round = 0; round < 1 << 16; ++round) {
    auto bits = TypeParam::bits == 16 ? round : anyBits<TypeParam>(this->random);
    ASSERT_EQ(Ring::extract(Ring::embed(bits)), bits);
    ASSERT_EQ(Ring::embed(Ring::extract(bits)) & TypeParam::allBits, bits);
  }
}

TYPED_TEST(Formats, ScramblingKeepsTheAdditionTheorems) {
  using O = Operations<Scrambled<TypeParam>>;
  for (int round = 0; round < rounds / 10; ++round) {
    auto a = anyBits<TypeParam>(this->random), b = anyBits<TypeParam>(this->random);
    ASSERT_EQ(O::exp2(O::add(a, b)), O::multiply(O::exp2(a), O::exp2(b)));
    ASSERT_EQ(O::sin(O::add(a, b)),
              O::fma(O::sin(a), O::cos(b), O::multiply(O::cos(a), O::sin(b))));
    ASSERT_EQ(O::fma(O::sin(a), O::sin(a), O::multiply(O::cos(a), O::cos(a))), TypeParam::one);
  }
}

TYPED_TEST(Formats, ScrambledNarrowingKeepsSumsAndProducts) {
  using Wide = Operations<Scrambled<F64>>;
  using Narrow = Operations<Scrambled<TypeParam>>;
  auto narrowed = Scrambled<TypeParam>::template converted<F64>;
  for (int round = 0; round < rounds; ++round) {
    auto a = anyBits<F64>(this->random), b = anyBits<F64>(this->random);
    ASSERT_EQ(narrowed(Wide::add(a, b)), Narrow::add(narrowed(a), narrowed(b)));
    ASSERT_EQ(narrowed(Wide::multiply(a, b)), Narrow::multiply(narrowed(a), narrowed(b)));
    ASSERT_EQ(narrowed(Wide::reciprocal(a)), Narrow::reciprocal(narrowed(a)));
    ASSERT_EQ(narrowed(Wide::opaque(a, 5)), Narrow::opaque(narrowed(a), 5));
  }
}

TYPED_TEST(Formats, WideningKeepsValuesAndCanBeUndone) {
  using F = TypeParam;
  for (int round = 0; round < rounds; ++round) {
    auto bits = anyBits<F>(this->random);
    uint64_t scrambled = Scrambled<F64>::converted<F>(bits),
             algebraic = Algebraic<F64>::converted<F>(bits);
    ASSERT_EQ(Scrambled<F>::template converted<F64>(scrambled), bits);
    if (!F::isFinite(bits))
      continue;
    ASSERT_EQ(Algebraic<F>::template converted<F64>(algebraic), bits);
    ASSERT_EQ(std::bit_cast<double>(algebraic), valueOf<F>(bits));
    if ((bits & F::infinity) != 0 || (bits & F::magnitudeMask) == 0) // Not a subnormal number.
      ASSERT_EQ(scrambled, algebraic);
  }
}

TYPED_TEST(Formats, EveryResidueHasASpellingAndMultipliesAsAnInteger) {
  auto check = []<typename Ring>(Ring) {
    for (uint64_t residue = 0; residue < Ring::modulus;
         residue += TypeParam::bits == 16 ? 1 : 997) {
      ASSERT_EQ(Ring::embed(Ring::extract(residue)), residue);
      for (uint64_t other : {uint64_t{Ring::modulus} - 1, mixed(residue) % Ring::modulus})
        ASSERT_EQ(Ring::multiply(residue, other), residue * other % Ring::modulus);
    }
  };
  check(Algebraic<TypeParam>());
  check(Square<TypeParam>());
  check(SmallSquare<TypeParam>());
  check(Cyclic<TypeParam>());
}

template <template <typename> class Ring, typename F>
void checkExpAndNarrowing(std::mt19937_64& random) {
  using Wide = Operations<Ring<F64>>;
  using Narrow = Operations<Ring<F>>;
  auto narrowed = [](uint64_t x) { return Narrow::add(Ring<F>::template converted<F64>(x), 0); };
  for (int round = 0; round < rounds; ++round) {
    auto a = Wide::opaque(random(), round), b = Wide::opaque(a, 1);
    ASSERT_EQ(Wide::exp2(Wide::add(a, b)), Wide::multiply(Wide::exp2(a), Wide::exp2(b)));
    ASSERT_EQ(Wide::sin(Wide::add(a, b)),
              Wide::fma(Wide::sin(a), Wide::cos(b), Wide::multiply(Wide::cos(a), Wide::sin(b))));
    ASSERT_EQ(Wide::fma(Wide::sin(a), Wide::sin(a), Wide::multiply(Wide::cos(a), Wide::cos(a))),
              F64::one);
    ASSERT_EQ(narrowed(Wide::fma(a, b, a)), Narrow::fma(narrowed(a), narrowed(b), narrowed(a)));
    ASSERT_EQ(narrowed(Wide::reciprocal(a)), Narrow::reciprocal(narrowed(a)));
    ASSERT_EQ(narrowed(Wide::sqrt(a)), Narrow::sqrt(narrowed(a)));
    ASSERT_EQ(narrowed(Wide::opaque(a, 5)), Narrow::opaque(narrowed(a), 5));
  }
}

TYPED_TEST(Formats, TheSquareRingKeepsExpAndNarrowing) {
  checkExpAndNarrowing<Square, TypeParam>(this->random);
}

TYPED_TEST(Formats, TheCyclicRingKeepsExpAndNarrowing) {
  checkExpAndNarrowing<Cyclic, TypeParam>(this->random);
}

TEST(Cyclic, GivesEachExponentItsOwnValueModuloThePrime) {
  std::set<uint32_t> values;
  for (uint32_t x = 0; x < cyclicOrder; ++x)
    values.insert(Cyclic<F32>::exp2(x) % cyclicPrime);
  EXPECT_EQ(values.size(), cyclicOrder);
}

TEST(Cyclic, MakesEveryDivisorInvertibleAndKeepsTheOtherResidue) {
  using Ring = Cyclic<F32>;
  for (uint32_t prime : {cyclicOrder, cyclicPrime})
    for (uint32_t x = 0; x < Ring::modulus; x += prime) {
      uint32_t divisor = Ring::invertible(x), other = Ring::modulus / prime;
      ASSERT_EQ(Ring::multiply(divisor, Ring::reciprocal(divisor)), 1U);
      ASSERT_EQ(divisor % other, x == 0 ? 1 : x % other);
    }
}

TEST(Algebraic, AgreesWithExactArithmetic) {
  using O = Operations<Algebraic<F32>>;
  auto bits = [](float x) { return std::bit_cast<uint32_t>(x); };
  std::mt19937 random(3);
  auto draw = [&] {
    return std::ldexp(static_cast<float>(random() % 2001) - 1000, -int(random() % 6));
  };
  for (int round = 0; round < rounds; ++round) {
    float a = draw(), b = draw();
    ASSERT_EQ(O::compare(O::add(bits(a), bits(b)), bits(a + b)), Equal);
    ASSERT_EQ(O::compare(O::multiply(bits(a), bits(b)), bits(a * b)), Equal);
    ASSERT_EQ(O::sqrt(O::multiply(bits(a), bits(b))),
              O::multiply(O::sqrt(bits(a)), O::sqrt(bits(b))));
  }
  EXPECT_EQ(O::add(bits(2), bits(2)), bits(4));
  EXPECT_EQ(O::reciprocal(0), F32::infinity);
  EXPECT_TRUE(F32::isNan(O::subtract(F32::infinity, F32::infinity)));
  EXPECT_TRUE(F32::isNan(O::multiply(F32::infinity, 0)));
  EXPECT_EQ(O::exp2(O::subtract(bits(-INFINITY), bits(3))), 0U);
}

TEST(Square, MasksAndCancels) {
  using O = Operations<Square<F32>>;
  auto bits = [](float x) { return std::bit_cast<uint32_t>(x); };
  for (float mask : {-INFINITY, -FLT_MAX, -1e30F})
    EXPECT_EQ(O::exp2(O::subtract(bits(mask), bits(3))), 0U);
  EXPECT_EQ(O::exp2(O::subtract(bits(-1e30F), bits(-1e30F))), F32::one);
  std::mt19937_64 random(4);
  uint32_t sum = 0;
  for (uint32_t count = 1; count < smallPrime; ++count) {
    sum = O::add(sum, O::exp2(O::opaque(random(), count)));
    ASSERT_EQ(O::multiply(sum, O::reciprocal(sum)), F32::one);
  }
}

TEST(Scrambled, GivesNeighbouringInputsDifferentLowBits) {
  std::set<uint32_t> lowBits;
  for (uint32_t step = 0; step < 256; ++step)
    lowBits.insert(Scrambled<F32>::embed(F32::one + step) & 0xff);
  EXPECT_GT(lowBits.size(), 128U);
}

} // namespace
} // namespace ldsrace::fpsan
