// Floating-point operations over any of the rings. They take and return the bits of floats.
#pragma once

#include "runtime/fpsan/algebraic.h"
#include "runtime/fpsan/cyclic.h"
#include "runtime/fpsan/scrambled.h"
#include "runtime/fpsan/trace.h"

namespace ldsrace::fpsan {

/// Floats as they are, for the run that records. It only compares them.
template <typename Format>
struct Real {
  using F = Format;
  static constexpr bool hasNans = true;
  static constexpr F::Word embed(F::Word x) { return x; }
};

template <typename Ring>
struct Operations {
  using F = Ring::F;
  using Word = F::Word;

  static constexpr Word add(Word a, Word b) { return out(Ring::add(in(a), in(b))); }
  static constexpr Word subtract(Word a, Word b) {
    return out(Ring::add(in(a), Ring::negate(in(b))));
  }
  static constexpr Word multiply(Word a, Word b) { return out(Ring::multiply(in(a), in(b))); }
  static constexpr Word fma(Word a, Word b, Word c) {
    return out(Ring::add(Ring::multiply(in(a), in(b)), in(c)));
  }
  static constexpr Word negate(Word x) { return out(Ring::negate(in(x))); }
  static constexpr Word reciprocal(Word x) { return out(Ring::reciprocal(in(x))); }
  static constexpr Word sqrt(Word x) { return out(Ring::squareRoot(in(x))); }
  static constexpr Word exp2(Word x) { return out(Ring::exp2(in(x))); }
  static constexpr Word sin(Word x) { return out(Ring::sin(in(x))); }
  static constexpr Word cos(Word x) { return out(Ring::cos(in(x))); }
  /// A function without laws, which `key` names.
  static constexpr Word opaque(Word x, uint64_t key) { return out(Ring::opaque(in(x), key)); }
  /// `otherwise`, unless the exponent is a whole number from 0 to 16.
  static constexpr Word wholePower(Word x, Word exponent, Word otherwise) {
    Word result = Ring::embed(F::one), spelled = 0;
    for (uint64_t whole = 0; whole <= 16; ++whole, result = Ring::multiply(result, in(x)))
      if (Dyadic{false, whole, 0}.storeIn<F>(spelled) && spelled == exponent)
        return out(result);
    return otherwise;
  }
  static constexpr uint64_t digest(Word x) { return mixed(in(x)&F::allBits); }

  static constexpr Word minimum(Word a, Word b) {
    return isNan(b) || (!isNan(a) && rank(a) < rank(b)) ? a : b;
  }
  static constexpr Word maximum(Word a, Word b) {
    return isNan(b) || (!isNan(a) && rank(a) > rank(b)) ? a : b;
  }

  static constexpr uint32_t compare(Word a, Word b) {
    if (isNan(a) || isNan(b))
      return Unordered;
    // Only residues have several spellings.
    if (((a | b) & F::magnitudeMask) == 0 || (Ring::hasNans ? in(a) == in(b) : a == b))
      return Equal;
    return rank(a) < rank(b) ? Less : Greater;
  }

  /// What `isnan` and its kin are to look at.
  static constexpr Word standIn(Word x) {
    return F::isNan(x) && !Ring::hasNans ? (x & F::signBit) | F::one : x;
  }

private:
  static constexpr Word in(Word x) { return Ring::embed(x); }
  static constexpr Word out(Word x) { return Ring::extract(x); }
  static constexpr bool isNan(Word x) { return Ring::hasNans && F::isNan(x); }

  /// The order of floats, so that inputs compare as they really do and -inf or -FLT_MAX can start a
  /// maximum. Elements that look like NaNs lie next to zero.
  static constexpr Word rank(Word x) {
    Word magnitude = x & F::magnitudeMask;
    Word size =
        F::isNan(x) ? magnitude - F::infinity : magnitude + (magnitude != 0 ? F::fractionMask : 0);
    return F::isNegative(x) ? F::magnitudeMask - size : F::signBit + size;
  }
};

} // namespace ldsrace::fpsan
