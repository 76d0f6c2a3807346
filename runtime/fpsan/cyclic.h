// The ring that confirms what a square ring agrees on: the residues modulo p d, for primes with
// p = 4 d + 1, after hip-fpsan. exp2(x) = g^x, where g has the order d, so exp, sin and cos keep
// their laws and show every order. Modulo d they are constant, so none sees what another gave it.
#pragma once

#include "runtime/fpsan/square.h"

namespace ldsrace::fpsan {

inline constexpr uint32_t cyclicOrder = 997, cyclicPrime = 4 * cyclicOrder + 1;

/// 16 bits hold only the residue modulo p.
template <typename Format>
struct Cyclic : MaskedResidues<Format, cyclicPrime*(Format::bits > 16 ? cyclicOrder : 1)> {
  static constexpr uint32_t p = cyclicPrime, d = cyclicOrder;
  using Base = MaskedResidues<Format, p*(Format::bits > 16 ? d : 1)>;
  using Word = Format::Word;
  using Base::modulus, Base::product;

  static constexpr bool isZeroDivisor(Word x) {
    return x < modulus && (x % p == 0 || (modulus != p && x % d == 0));
  }

  /// `x`, but 1 modulo each prime that divides it. As a divisor, that hides no dividend.
  static constexpr Word invertible(Word x) {
    constexpr Word oneModuloP = raised(d, p - 1),
                   oneModuloD = Base::add(1, Base::negate(oneModuloP));
    return Base::add(Base::add(x, x % p == 0 ? oneModuloP : 0), x % d == 0 ? oneModuloD : 0);
  }

  /// It is 0 modulo each prime that divides `x`.
  static constexpr Word reciprocal(Word x) {
    if (x >= modulus)
      return x == Base::nan ? x : 0;
    return raised(x, (p - 1) * (d - 1) - 1);
  }

  /// Modulo p it depends only on `x` modulo p, so it commutes with narrowing.
  static constexpr Word opaque(Word x, uint64_t key) {
    return (mixed(x % p ^ key) % p + mixed(x ^ ~key) % d * p) % modulus;
  }
  static constexpr Word squareRoot(Word x) { return x < modulus ? raised(x, (p + 3) / 8) : x; }

  /// The difference of two finite masks is a NaN here, and really 0.
  static constexpr Word exp2(Word x) {
    if (x >= modulus)
      return x == Base::minusInfinity ? 0 : x == Base::nan ? 1 : x;
    constexpr Word generator = raised(2, 4 * (d - 1));
    return raised(generator, x % d);
  }
  static constexpr Word cos(Word x) {
    return product(Base::add(turned(x), turned(Base::negate(x))), modulus / 2 + 1);
  }
  static constexpr Word sin(Word x) {
    constexpr Word halfOfI = product(raised(2, d), modulus / 2 + 1);
    return product(Base::add(turned(Base::negate(x)), Base::negate(turned(x))), halfOfI);
  }

private:
  static constexpr Word raised(Word x, Word exponent) {
    return power(Word{1}, x, exponent, product);
  }
  /// exp(i x). The factor keeps it apart from exp2(x).
  static constexpr Word turned(Word x) { return x < modulus ? exp2(x % d * 389 % d) : 1; }
};

} // namespace ldsrace::fpsan
