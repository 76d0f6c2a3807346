// Floating-point functions as the hardware defines them (CDNA4 ISA, chapter 12), for one element.
// `T` is F16, f32 or f64. They avoid branches and calls, so that loops over them become vector
// code.
#pragma once

#include "simulator/instructions/elements.h"

namespace ldsrace::sim {

/// The host type in which arithmetic on `T` is done.
template <class T>
using Real = std::conditional_t<std::is_same_v<T, f64>, f64, f32>;

template <std::floating_point T>
struct FloatLayout {
  using Bits = Element<T>::Bits;
  static constexpr int mantissaBits = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  static constexpr Bits quietBit = Bits{1} << (mantissaBits - 1);
};

template <std::floating_point T>
LDSRACE_INLINE auto bitsOf(T value) {
  return std::bit_cast<typename FloatLayout<T>::Bits>(value);
}

template <std::floating_point T>
LDSRACE_INLINE i32 biasedExponent(T value) {
  return bitsOf(std::abs(value)) >> FloatLayout<T>::mantissaBits;
}

/// For a normal exponent only.
template <std::floating_point T>
LDSRACE_INLINE T powerOfTwo(i32 exponent) {
  using Layout = FloatLayout<T>;
  return std::bit_cast<T>(typename Layout::Bits(exponent + Layout::bias) << Layout::mantissaBits);
}

template <std::floating_point T>
LDSRACE_INLINE bool isDenormal(T value) {
  return value != 0 && std::abs(value) < std::numeric_limits<T>::min();
}

template <std::floating_point T>
LDSRACE_INLINE T withoutDenormal(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

template <std::floating_point T>
LDSRACE_INLINE T quieted(T nan) {
  return std::bit_cast<T>(bitsOf(nan) | FloatLayout<T>::quietBit);
}

/// The product of two halves is exact in a float. The sum is rounded to odd, after which rounding
/// to half precision gives what one rounding would have.
LDSRACE_INLINE F16 fusedMultiplyAdd(F16 a, F16 b, F16 c) {
  const f32 product = a * b;
  const f32 sum = product + c;
  const f32 fromC = sum - product;
  const f32 error = (product - (sum - fromC)) + (c - fromC);
  const u32 truncated = bitsOf(sum) - ((bitsOf(error) ^ bitsOf(sum)) >> 31);
  return std::abs(error) > 0 ? std::bit_cast<f32>(truncated | 1) : sum;
}

template <std::floating_point T>
LDSRACE_INLINE T fusedMultiplyAdd(T a, T b, T c) {
  return std::fma(a, b, c);
}

/// An integer that orders numbers as they are ordered, with -0 below +0.
template <std::floating_point T>
LDSRACE_INLINE auto rankOf(T number) {
  using Rank = std::make_signed_t<decltype(bitsOf(number))>;
  const auto bits = std::bit_cast<Rank>(number);
  return bits ^ (bits >> (bitsIn<T> - 1) & std::numeric_limits<Rank>::max());
}

template <bool larger, std::floating_point T>
LDSRACE_INLINE T extreme(T a, T b) {
  return (rankOf(a) > rankOf(b)) == larger ? a : b;
}

/// `v_min` and `v_max` pass over a NaN, unless it signals in IEEE mode.
template <bool larger, class T>
LDSRACE_INLINE T extremeNumber(T first, T second, Mode mode) {
  using R = Real<T>;
  const auto signallingNans = mode.ieee() ? FloatLayout<R>::quietBit - 1 : 0;
  auto signals = [&](R value) {
    return bitsOf(std::abs(value)) - bitsOf(std::numeric_limits<R>::infinity()) - 1 <
           signallingNans;
  };
  const R a = std::isnan(R(first)) ? second : first;
  const R b = std::isnan(R(second)) ? a : R(second);
  const R unlessFirstSignals = signals(second) ? quieted<R>(second) : extreme<larger>(a, b);
  return signals(first) ? quieted<R>(first) : unlessFirstSignals;
}

/// `v_minimum3` and `v_maximum3` return any NaN.
template <bool larger>
LDSRACE_INLINE f32 extremeOrNan(f32 a, f32 b, f32 c) {
  const f32 nan = quieted(std::isnan(a) ? a : std::isnan(b) ? b : c);
  return std::isunordered(a, b) || std::isnan(c) ? nan : extreme<larger>(extreme<larger>(a, b), c);
}

/// Truncates and saturates. A NaN becomes zero.
template <std::integral Integer, std::floating_point T>
LDSRACE_INLINE Integer toInteger(T value) {
  using Limits = std::numeric_limits<Integer>;
  const T beyond = static_cast<T>(u64{Limits::max()} + 1);
  const T inRange = value < beyond ? std::max(value, static_cast<T>(Limits::min())) : 0;
  return value >= beyond ? Limits::max() : static_cast<Integer>(inRange);
}

} // namespace ldsrace::sim
