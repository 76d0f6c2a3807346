// The transcendental unit. libm would take one call per lane; these short series, summed in double
// precision, become vector code and are within one unit in the last place of a float.
#pragma once

#include "simulator/instructions/float_math.h"

#include <numbers>

namespace ldsrace::sim {

/// The sum of `x^n * coefficient(n)` for `n` below `terms`.
template <unsigned terms, class Coefficient>
LDSRACE_INLINE f64 powerSeries(f64 x, Coefficient) {
  constexpr auto coefficients = [] {
    std::array<f64, terms> all{};
    for (unsigned n = 0; n < terms; ++n)
      all[n] = Coefficient{}(n);
    return all;
  }();
  f64 sum = coefficients.back();
#pragma unroll
  for (unsigned n = 2; n <= terms; ++n)
    sum = std::fma(sum, x, coefficients[terms - n]);
  return sum;
}

constexpr f64 factorial(unsigned n) { return n == 0 ? 1 : n * factorial(n - 1); }

LDSRACE_INLINE f32 exponential2(f32 a) {
  const f32 bounded = a > -200 ? std::min(a, 200.0F) : -200;
  const f32 whole = std::rint(bounded);
  const f64 x = (bounded - whole) * std::numbers::ln2;
  const f64 power = powerSeries<10>(x, [](unsigned n) { return 1 / factorial(n); });
  return std::isnan(a) ? quieted(a)
                       : static_cast<f32>(power * powerOfTwo<f64>(static_cast<i32>(whole)));
}

/// `a` is not denormal.
LDSRACE_INLINE f32 logarithm2(f32 a) {
  constexpr f32 infinity = std::numeric_limits<f32>::infinity();
  // With a = 2^e * m, and m within a factor of sqrt(2) of 1: ln(m) = 2 * atanh((m - 1) / (m + 1)).
  const i32 exponent = static_cast<i32>(bitsOf(a) - bitsOf(std::numbers::sqrt2_v<f32> / 2)) >> 23;
  const f64 m = std::bit_cast<f32>(bitsOf(a) - (exponent << 23));
  const f64 s = (m - 1) / (m + 1);
  const f64 ln = s * powerSeries<7>(s * s, [](unsigned n) { return 2.0 / (2 * n + 1); });
  const auto logarithm = static_cast<f32>(exponent + ln * std::numbers::log2e);
  if (a > 0)
    return a == infinity ? a : logarithm;
  return a == 0 ? -infinity : -std::numeric_limits<f32>::quiet_NaN();
}

/// Of at most a quarter turn either way.
LDSRACE_INLINE f32 sineNearZero(f64 turns) {
  const f64 x = 2 * std::numbers::pi * turns;
  return static_cast<f32>(
      x * powerSeries<8>(-x * x, [](unsigned n) { return 1 / factorial(2 * n + 1); }));
}

LDSRACE_INLINE f32 sineOfTurns(f32 a) {
  const f64 turns = a == 0 ? a : a - std::rint(a);
  return sineNearZero(std::abs(turns) > 0.25 ? std::copysign(0.5, turns) - turns : turns);
}

LDSRACE_INLINE f32 cosineOfTurns(f32 a) { return sineNearZero(0.25 - std::abs(a - std::rint(a))); }

/// `v_trig_preop_f64`: the 53 bits of 2/pi that matter most for reducing `a`, or later ones.
inline f64 segmentOfTwoOverPi(f64 a, u32 segment) {
  static constexpr std::array<u64, 19> fractionBits{
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  auto word = [](u32 index) { return index < fractionBits.size() ? fractionBits[index] : 0; };
  const i32 exponent = biasedExponent(a);
  const u32 skipped = segment % 32 * 53 + std::max(exponent - 1077, 0);
  const u64 window =
      word(skipped / 64) << skipped % 64 | word(skipped / 64 + 1) >> 1 >> (63 - skipped % 64);
  return std::ldexp(static_cast<f64>(window >> 11),
                    (exponent >= 1968 ? 128 : 0) - 53 - static_cast<i32>(skipped));
}

} // namespace ldsrace::sim
