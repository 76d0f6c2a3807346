// What the algebraic and the square rings share: a finite float stands for its exact value modulo
// an odd number, so 2 + 2 = 4 and x + x = 2x.
//
// A result is stored as a float that has its residue, normally the integer nearest to zero. Inputs
// and results can then share memory, and nothing needs converting once and only once. That bounds
// the moduli by the integers that the formats hold.
#pragma once

#include "runtime/fpsan/formats.h"

namespace ldsrace::fpsan {

/// The modulus for 16 bits.
inline constexpr uint32_t smallPrime = (1 << 12) - 5;

/// A finite float, as ±significand · 2^exponent.
struct Dyadic {
  bool isNegative;
  uint64_t significand;
  int exponent;

  template <typename F>
  static constexpr int leastExponent = 1 - F::bias - int{F::fractionBits};

  template <typename F>
  static constexpr Dyadic of(F::Word x) {
    int field = static_cast<int>((x & F::infinity) >> F::fractionBits);
    return {F::isNegative(x), (x & F::fractionMask) | (field != 0 ? F::fractionMask + 1 : 0),
            leastExponent<F> + (field != 0 ? field - 1 : 0)};
  }

  /// Returns false if the format does not hold the number exactly.
  template <typename F>
  constexpr bool storeIn(F::Word& result) const {
    result = isNegative ? F::signBit : 0;
    if (significand == 0)
      return true;
    int top = exponent + 63 - __builtin_clzll(significand);
    int unit = top - int{F::fractionBits} < leastExponent<F> ? leastExponent<F>
                                                             : top - int{F::fractionBits};
    if (top > F::bias || exponent + __builtin_ctzll(significand) < unit)
      return false;
    uint64_t units =
        exponent < unit ? significand >> (unit - exponent) : significand << (exponent - unit);
    result |= (static_cast<uint64_t>(unit - leastExponent<F>) << F::fractionBits) + units;
    return true;
  }
};

/// Modulo `modulus`, for every exponent of a Dyadic.
template <uint32_t modulus>
struct PowersOfTwo {
  static constexpr int least = Dyadic::leastExponent<F64>;
  uint32_t values[2048] = {};

  constexpr PowersOfTwo() {
    uint64_t value = 1;
    for (int exponent = 0; exponent > least; --exponent)
      value = value * (modulus / 2 + 1) % modulus;
    for (uint32_t& entry : values) {
      entry = value;
      value = 2 * value % modulus;
    }
  }
};

template <uint32_t modulus>
inline constexpr PowersOfTwo<modulus> powersOfTwo;

/// Floats from 2^`infiniteFrom` on count as infinite.
template <typename FloatFormat, uint32_t oddNumber, int infiniteFrom = F64::bias + 1>
struct Residues {
  using F = FloatFormat;
  using Word = F::Word;
  static constexpr bool hasNans = true;
  static constexpr uint32_t modulus = oddNumber;
  /// The elements that are no residues.
  static constexpr Word plusInfinity = modulus, minusInfinity = modulus + 1, nan = modulus + 2;

  static constexpr Word embed(Word x) { return elementOf<F>(x); }

  static constexpr Word extract(Word x) {
    if (x >= modulus)
      return x == nan ? F::magnitudeMask : F::infinity | (x == minusInfinity ? F::signBit : 0);
    if constexpr (F::bits > 16) {
      auto nearest = static_cast<int32_t>(x > modulus / 2 ? x - modulus : x);
      if constexpr (F::bits == 32)
        return __builtin_bit_cast(Word, static_cast<float>(nearest));
      else
        return __builtin_bit_cast(Word, static_cast<double>(nearest));
    }
    // Only bf16 has too few bits for the first try.
    Word result = 0;
    for (int exponent = 0;; ++exponent, x = (x % 2 == 0 ? x : x + modulus) / 2)
      if (bool isNegative = x > modulus / 2;
          Dyadic{isNegative, isNegative ? modulus - x : x, exponent}.template storeIn<F>(result))
        return result;
  }

  template <typename From>
  static constexpr Word converted(From::Word x) {
    Word exact = 0;
    return From::isFinite(x) && Dyadic::of<From>(x).template storeIn<F>(exact)
               ? exact
               : extract(elementOf<From>(x));
  }

  static constexpr Word add(Word a, Word b) {
    if (a < modulus && b < modulus)
      return a + b < modulus ? a + b : a + b - modulus;
    return a < modulus ? b : b < modulus || a == b ? a : nan;
  }

  static constexpr Word negate(Word x) {
    if (x == 0 || x == nan)
      return x;
    return x < modulus ? modulus - x : plusInfinity + minusInfinity - x;
  }

  /// A residue has no sign, so it leaves that of an infinity alone.
  static constexpr Word multiply(Word a, Word b) {
    if (a < modulus && b < modulus)
      return product(a, b);
    if (a == 0 || b == 0 || a == nan || b == nan)
      return nan;
    return (a == minusInfinity) != (b == minusInfinity) ? minusInfinity : plusInfinity;
  }

protected:
  /// For `a` below 2^25 and a residue `b`. Barrett's reduction needs no 64-bit division, and its
  /// quotient is at most one short.
  static constexpr Word product(Word a, Word b) {
    static_assert(modulus < 1 << 25);
    constexpr unsigned shift = 30 - __builtin_clz(modulus);
    constexpr uint32_t inverse = (uint64_t{1} << (32 + shift)) / modulus;
    uint64_t whole = uint64_t{static_cast<uint32_t>(a)} * static_cast<uint32_t>(b);
    uint32_t quotient = uint64_t{static_cast<uint32_t>(whole >> shift)} * inverse >> 32;
    uint32_t rest = static_cast<uint32_t>(whole) - quotient * modulus;
    return rest < modulus ? rest : rest - modulus;
  }

  template <typename From>
  static constexpr Word elementOf(From::Word x) {
    Dyadic value = Dyadic::of<From>(x);
    if (!From::isFinite(x) || value.exponent + int{From::fractionBits} >= infiniteFrom)
      return From::isNan(x) ? nan : From::isNegative(x) ? minusInfinity : plusInfinity;
    Word size = product(From::bits > 32 ? value.significand % modulus : value.significand,
                        powersOfTwo<modulus>.values[value.exponent - PowersOfTwo<modulus>::least]);
    return value.isNegative ? negate(size) : size;
  }
};

} // namespace ldsrace::fpsan
