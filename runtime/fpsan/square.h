// The rings for second opinions: the residues modulo the square of a prime p. They have the laws of
// both variants at once. exp2(x) = 1 + p x turns sums into products, narrowing keeps both, and all
// but one element in p have an inverse. The price is that they see only the first order of exp, sin
// and cos, so they never have the last word on agreement.
#pragma once

#include "runtime/fpsan/residues.h"

namespace ldsrace::fpsan {

/// Kernels also mask with -FLT_MAX or -1e30.
inline constexpr int leastMaskExponent = 96;

template <typename Format, uint32_t oddNumber>
struct MaskedResidues : Residues<Format, oddNumber, leastMaskExponent> {
  /// As it is for a finite mask.
  static constexpr Format::Word multiply(Format::Word a, Format::Word b) {
    return a == 0 || b == 0 ? 0 : Residues<Format, oddNumber, leastMaskExponent>::multiply(a, b);
  }
};

/// `oddNumber` is p or its square.
template <typename Format, uint32_t p, uint32_t oddNumber>
struct SquareOf : MaskedResidues<Format, oddNumber> {
  using Base = MaskedResidues<Format, oddNumber>;
  using Word = Format::Word;
  using Base::modulus, Base::minusInfinity, Base::product;

  static constexpr bool isZeroDivisor(Word x) { return x < modulus && x % p == 0; }

  /// A factor p is kept, as the scrambled ring keeps those of 2.
  static constexpr Word reciprocal(Word x) {
    if (x >= modulus)
      return x == Base::nan ? x : 0;
    Word factor = isZeroDivisor(x) ? p : 1;
    return product(factor, power(Word{1}, x / factor, modulus / p * (p - 1) - 1, product));
  }

  /// Modulo p it depends only on `x` modulo p, so it commutes with narrowing.
  static constexpr Word opaque(Word x, uint64_t key) {
    return (mixed(x % p ^ key) % p + mixed(x ^ ~key) % p * p) % modulus;
  }
  static constexpr Word squareRoot(Word x) {
    return x < modulus ? power(Word{1}, x, (p + 1) / 4, product) : x;
  }

  /// The difference of two finite masks is a NaN here, and really 0.
  static constexpr Word exp2(Word x) {
    return x == minusInfinity ? 0 : x == Base::plusInfinity ? x : 1 + sin(x);
  }
  static constexpr Word cos(Word /*x*/) { return 1; }
  static constexpr Word sin(Word x) { return x < modulus ? product(p, x) : 0; }
};

/// Long products do not fade here. 16 bits hold only the residue modulo p, where exp is always 1.
template <typename F>
using Square = SquareOf<F, smallPrime, (F::bits > 16 ? smallPrime * smallPrime : smallPrime)>;

/// 16 bits hold all of this one. It is so small that only a mismatch means anything.
template <typename F>
using SmallSquare = SquareOf<F, 61, 61 * 61>;

} // namespace ldsrace::fpsan
