// Floating-point arithmetic and conversions on the vector ALU (CDNA4 ISA, sections 12.7 to 12.11).
// Where the hardware approximates (reciprocals, roots, exponentials), the result here is at least
// as accurate as the manual promises, but need not have the same last bit.
#include "simulator/instructions/float_math.h"
#include "simulator/instructions/groups.h"
#include "simulator/instructions/lanewise.h"
#include "simulator/instructions/transcendental.h"

namespace ldsrace::sim {
namespace {

using Form = VectorOperation::Form;

template <class T>
LDSRACE_INLINE T medianNumber(T a, T b, T c, Mode mode) {
  const T smaller = extremeNumber<false>(a, b, mode);
  const T median = extremeNumber<true>(
      smaller, extremeNumber<false>(extremeNumber<true>(a, b, mode), c, mode), mode);
  const bool anyNan = std::isunordered(Real<T>(a), Real<T>(b)) || std::isnan(Real<T>(c));
  return anyNan ? extremeNumber<false>(smaller, c, mode) : median;
}

/// Never reaches 1.
template <class T>
LDSRACE_INLINE T fraction(T value) {
  const Real<T> a = value;
  const Real<T> belowOne =
      1 - (std::is_same_v<T, F16> ? 0x1p-11F : std::numeric_limits<Real<T>>::epsilon() / 2);
  const Real<T> difference = a - std::floor(a);
  return difference > belowOne ? belowOne : difference;
}

template <std::floating_point T>
LDSRACE_INLINE bool hasExponent(T a) {
  return a != 0 && std::isfinite(a);
}

template <std::floating_point T>
LDSRACE_INLINE i32 frexpExponent(T a) {
  const i32 exponent = isDenormal(a) ? biasedExponent(a * T{0x1p64}) - 64 : biasedExponent(a);
  return hasExponent(a) ? exponent - FloatLayout<T>::bias + 1 : 0;
}

template <std::floating_point T>
LDSRACE_INLINE T frexpMantissa(T a) {
  const auto exponentMask = bitsOf(std::numeric_limits<T>::infinity());
  const auto normal = bitsOf(isDenormal(a) ? a * T{0x1p64} : a);
  return hasExponent(a) ? std::bit_cast<T>((normal & ~exponentMask) | bitsOf(T{0.5})) : a;
}

LDSRACE_INLINE f32 scaleByPowerOfTwo(f32 a, i32 exponent) {
  return static_cast<f32>(a * powerOfTwo<f64>(std::clamp(exponent, -400, 400)));
}

/// Only the last multiplication can round.
LDSRACE_INLINE f64 scaleByPowerOfTwo(f64 a, i32 exponent) {
  const i32 total = std::clamp(frexpExponent(a) + std::clamp(exponent, -4000, 4000), -1200, 1200);
  return frexpMantissa(a) * powerOfTwo<f64>(total / 2) * powerOfTwo<f64>(total - total / 2);
}

template <std::floating_point T>
constexpr T divisionScale = sizeof(T) == 4 ? 0x1p64 : 0x1p128;

/// Moves the operands of a division out of the ranges where its steps would lose bits. The flag
/// says that only one of them is scaled, so that `v_div_fmas` must scale the quotient back.
template <std::floating_point T>
LDSRACE_INLINE Flagged<T> scaleForDivision(T value, T denominator, T numerator) {
  constexpr T scale = divisionScale<T>;
  constexpr i32 bias = FloatLayout<T>::bias;
  const i32 gap = biasedExponent(numerator) - biasedExponent(denominator);
  const bool hugeDenominator = std::abs(denominator) > powerOfTwo<T>(bias - 1);
  const bool tinyQuotient = std::abs(numerator / denominator) < std::numeric_limits<T>::min();
  if (numerator == 0 || denominator == 0)
    return {std::numeric_limits<T>::quiet_NaN(), false};
  if (gap >= (bias + 1) / 4 * 3)
    return {value == denominator ? value * scale : value, true};
  if (isDenormal(denominator))
    return {value * scale, false};
  if (hugeDenominator)
    return {!tinyQuotient || value == denominator ? value / scale : value, tinyQuotient};
  if (tinyQuotient)
    return {value == numerator ? value * scale : value, true};
  return {biasedExponent(numerator) <= std::numeric_limits<T>::digits ? value * scale : value,
          false};
}

/// Of a size at which no step of a division is special, unless the numerator is zero.
template <std::floating_point T>
LDSRACE_INLINE bool isOrdinaryDivision(T denominator, T numerator) {
  constexpr T large = sizeof(T) == 4 ? 0x1p47 : 0x1p383;
  auto isModerate = [](T value) {
    return bitsOf(std::abs(value)) - bitsOf(1 / large) < bitsOf(large) - bitsOf(1 / large);
  };
  return isModerate(denominator) && (isModerate(numerator) || numerator == 0);
}

// The last step of a division rounds once, also into the denormals. `c` is the scaled quotient.

LDSRACE_INLINE f32 finishDivision(f32 a, f32 b, f32 c, bool rescale) {
  const f64 scale = std::abs(c) >= 1 ? divisionScale<f32> : 1 / divisionScale<f32>;
  return rescale ? static_cast<f32>((f64{a} * b + c) * scale) : std::fma(a, b, c);
}

/// Out of line, or the compiler runs it for every lane and drops the result.
[[gnu::noinline]] f64 rescaleQuotient(f64 a, f64 b, f64 c) {
  const f64 scale = std::abs(c) >= 1 ? divisionScale<f64> : 1 / divisionScale<f64>;
  return static_cast<f64>((static_cast<__float128>(a) * b + c) * scale);
}

LDSRACE_INLINE f64 finishDivision(f64 a, f64 b, f64 c, bool rescale) {
  return rescale ? rescaleQuotient(a, b, c) : std::fma(a, b, c);
}

template <std::floating_point T>
LDSRACE_INLINE T signOfQuotient(T denominator, T numerator) {
  return std::copysign(T{1}, std::bit_cast<T>(bitsOf(denominator) ^ bitsOf(numerator)));
}

template <class T>
LDSRACE_INLINE T fixUpDivision(Real<T> quotient, Real<T> denominator, Real<T> numerator) {
  using R = Real<T>;
  constexpr R infinity = std::numeric_limits<R>::infinity();
  constexpr i32 underflowGap = -(FloatLayout<R>::bias + FloatLayout<R>::mantissaBits);
  const R sign = signOfQuotient(denominator, numerator);
  if (std::isunordered(numerator, denominator))
    return quieted(std::isnan(numerator) ? numerator : denominator);
  if ((numerator == 0 && denominator == 0) || (std::isinf(numerator) && std::isinf(denominator)))
    return -std::numeric_limits<R>::quiet_NaN();
  if (denominator == 0 || std::isinf(numerator))
    return sign * infinity;
  if (numerator == 0 || std::isinf(denominator) ||
      biasedExponent(numerator) - biasedExponent(denominator) < underflowGap)
    return sign * 0;
  // The steps before end in a NaN if the quotient overflows.
  return std::copysign(std::isnan(quotient) ? infinity : quotient, sign);
}

/// The older multiply-add rounds the product, and knows no denormals.
template <class T>
LDSRACE_INLINE T multiplyThenAdd(T a, T b, T c) {
  auto rounded = [](f32 value) {
    const f32 smallest = std::is_same_v<T, F16> ? 0x1p-14F : std::numeric_limits<f32>::min();
    const f32 stored = Element<T>::load(Element<T>::store(value, {}));
    return std::abs(stored) < smallest ? std::copysign(0.0F, stored) : stored;
  };
  return rounded(rounded(rounded(a) * rounded(b)) + rounded(c));
}

template <std::integral T>
LDSRACE_INLINE T normalised(f32 a) {
  constexpr f32 largest = std::numeric_limits<T>::max();
  return toInteger<T>(std::rint(std::max(a, -1.0F) * largest));
}

LDSRACE_INLINE u32 insertByte(f32 a, u32 index, u32 into) {
  return (into & ~(0xffU << index % 4 * 8)) | u32{toInteger<u8>(std::rint(a))} << index % 4 * 8;
}

/// Where a direction hits a cube map.
struct CubePoint {
  f32 face;
  f32 s;
  f32 t;
  f32 majorAxis;
};

LDSRACE_INLINE CubePoint cubePoint(f32 x, f32 y, f32 z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y))
    return {z < 0 ? 5.0F : 4.0F, z < 0 ? -x : x, -y, z};
  if (std::abs(y) >= std::abs(x))
    return {y < 0 ? 3.0F : 2.0F, x, y < 0 ? -z : z, y};
  return {x < 0 ? 1.0F : 0.0F, x < 0 ? z : -z, -y, x};
}

// clang-format off
template <class T>
void addArithmetic(InstructionTable& table) {
  using R = Real<T>;
  using Exponent = std::conditional_t<std::is_same_v<T, F16>, i16, i32>;
  const std::string type = suffixOf<T>();
  const VectorOperation fma = lanewise([](T a, T b, T c) { return fusedMultiplyAdd(a, b, c); });
  const VectorOperation fixUp = lanewise([](T q, T d, T n) { return fixUpDivision<T>(q, d, n); },
                                         [](T q, T d, T n) { return isOrdinaryDivision<R>(d, n) && (R(n) == 0 || !std::isnan(R(q))); },
                                         [](T q, T d, T n) -> T { return std::copysign(R(n) == 0 ? 0 : R(q), signOfQuotient<R>(d, n)); });
  table.add("v_add" + type, lanewise([](T a, T b) -> T { return a + b; }));
  table.add("v_mul" + type, lanewise([](T a, T b) -> T { return a * b; }));
  table.add("v_fma" + type, fma);
  table.add("v_fma_legacy" + type, fma);
  table.add("v_fmac" + type, fma.as(Form::Accumulating));
  table.add("v_fmamk" + type, fma.as(Form::LiteralSecond));
  table.add("v_fmaak" + type, fma.as(Form::LiteralThird));
  table.add("v_min" + type, lanewise([](T a, T b, Mode m) { return extremeNumber<false>(a, b, m); }));
  table.add("v_max" + type, lanewise([](T a, T b, Mode m) { return extremeNumber<true>(a, b, m); }));
  table.add("v_trunc" + type, lanewise([](T a) -> T { return std::trunc(R(a)); }));
  table.add("v_ceil" + type, lanewise([](T a) -> T { return std::ceil(R(a)); }));
  table.add("v_floor" + type, lanewise([](T a) -> T { return std::floor(R(a)); }));
  table.add("v_rndne" + type, lanewise([](T a) -> T { return __builtin_elementwise_roundeven(R(a)); }));
  table.add("v_fract" + type, lanewise([](T a) { return fraction(a); }));
  table.add("v_frexp_mant" + type, lanewise([](T a) -> T { return frexpMantissa(R(a)); }));
  table.add("v_frexp_exp" + suffixOf<Exponent>() + type, lanewise([](T a) -> Exponent { return frexpExponent(R(a)); }));
  table.add("v_ldexp" + type, lanewise([](T a, Exponent n) -> T { return scaleByPowerOfTwo(R(a), n); }));
  table.add("v_div_fixup" + type, fixUp);
  table.add("v_div_fixup_legacy" + type, fixUp);
  if constexpr (!std::is_same_v<T, F16>) {
    table.add("v_div_scale" + type, lanewise([](T a, T d, T n) { return scaleForDivision(a, d, n); },
                                             [](T, T d, T n) { return isOrdinaryDivision(d, n); },
                                             [](T a, T, T n) { return Flagged<T>{n == 0 ? std::numeric_limits<T>::quiet_NaN() : a, false}; }));
    table.add("v_div_fmas" + type, lanewise([](T a, T b, T c, Flag rescale) { return finishDivision(a, b, c, rescale.value); },
                                            [](Flag rescale) { return !rescale.value; },
                                            [](T a, T b, T c) { return std::fma(a, b, c); }));
  }
}

/// What only 16- and 32-bit floats have. No half is denormal once it is widened, so flushing here
/// affects just the 32-bit forms, as on the hardware.
template <class T>
void addNarrowArithmetic(InstructionTable& table) {
  const std::string type = suffixOf<T>();
  const VectorOperation mad = lanewise([](T a, T b, T c) { return multiplyThenAdd(a, b, c); });
  table.add("v_sub" + type, lanewise([](T a, T b) -> T { return a - b; }));
  table.add("v_subrev" + type, lanewise([](T a, T b) -> T { return b - a; }));
  table.add("v_mad" + type, mad);
  table.add("v_mac" + type, mad.as(Form::Accumulating));
  table.add("v_madmk" + type, mad.as(Form::LiteralSecond));
  table.add("v_madak" + type, mad.as(Form::LiteralThird));
  if constexpr (std::is_same_v<T, F16>)
    table.add("v_mad_legacy_f16", mad);
  table.add("v_min3" + type, lanewise([](T a, T b, T c, Mode m) { return extremeNumber<false>(extremeNumber<false>(a, b, m), c, m); }));
  table.add("v_max3" + type, lanewise([](T a, T b, T c, Mode m) { return extremeNumber<true>(extremeNumber<true>(a, b, m), c, m); }));
  table.add("v_med3" + type, lanewise([](T a, T b, T c, Mode m) { return medianNumber(a, b, c, m); }));

  const VectorOperation reciprocal = lanewise([](T a) -> T { return withoutDenormal(1 / withoutDenormal<f32>(a)); });
  const VectorOperation exponential = lanewise([](T a) -> T { return withoutDenormal(exponential2(a)); });
  const VectorOperation logarithm = lanewise([](T a) -> T { return logarithm2(withoutDenormal<f32>(a)); });
  table.add("v_rcp" + type, reciprocal);
  table.add("v_rcp_iflag" + type, reciprocal);
  table.add("v_sqrt" + type, lanewise([](T a) -> T { return std::sqrt(withoutDenormal<f32>(a)); }));
  table.add("v_rsq" + type, lanewise([](T a) -> T { return static_cast<f32>(1 / std::sqrt(f64{withoutDenormal<f32>(a)})); }));
  table.add("v_exp" + type, exponential);
  table.add("v_exp_legacy" + type, exponential);
  table.add("v_log" + type, logarithm);
  table.add("v_log_legacy" + type, logarithm);
  table.add("v_sin" + type, lanewise([](T a) -> T { return sineOfTurns(a); }));
  table.add("v_cos" + type, lanewise([](T a) -> T { return cosineOfTurns(a); }));
  table.add("v_cvt_pknorm_i16" + type, lanewise([](T a, T b) { return Pair<i16>{normalised<i16>(a), normalised<i16>(b)}; }));
  table.add("v_cvt_pknorm_u16" + type, lanewise([](T a, T b) { return Pair<u16>{normalised<u16>(a), normalised<u16>(b)}; }));
}

template <class T, class Integer>
void addIntegerConversions(InstructionTable& table) {
  table.add("v_cvt" + suffixOf<T>() + suffixOf<Integer>(), lanewise([](Integer a) -> T { return static_cast<Real<T>>(a); }));
  table.add("v_cvt" + suffixOf<Integer>() + suffixOf<T>(), lanewise([](T a) { return toInteger<Integer>(Real<T>(a)); }));
}

void addConversions(InstructionTable& table) {
  addIntegerConversions<F16, i16>(table);
  addIntegerConversions<F16, u16>(table);
  addIntegerConversions<f32, i32>(table);
  addIntegerConversions<f32, u32>(table);
  addIntegerConversions<f64, i32>(table);
  addIntegerConversions<f64, u32>(table);
  table.add("v_cvt_f16_f32", lanewise([](f32 a) -> F16 { return a; }));
  table.add("v_cvt_f32_f16", lanewise([](F16 a) -> f32 { return a; }));
  table.add("v_cvt_f32_bf16", lanewise([](BF16 a) -> f32 { return a; }));
  table.add("v_cvt_f32_f64", lanewise([](f64 a) { return static_cast<f32>(a); }));
  table.add("v_cvt_f64_f32", lanewise([](f32 a) -> f64 { return a; }));
  table.add("v_cvt_pk_f16_f32", lanewise([](f32 a, f32 b) { return Pair<F16>{a, b}; }));
  table.add("v_cvt_pk_bf16_f32", lanewise([](f32 a, f32 b) { return Pair<BF16>{a, b}; }));
  table.add("v_pack_b32_f16", lanewise([](F16 a, F16 b) { return Pair<F16>{a, b}; }));
  table.add("v_cvt_rpi_i32_f32", lanewise([](f32 a) { return toInteger<i32>(std::floor(f64{a} + 0.5)); }));
  table.add("v_cvt_flr_i32_f32", lanewise([](f32 a) { return toInteger<i32>(std::floor(a)); }));
  table.add("v_cvt_off_f32_i4", lanewise([](i32 a) { return static_cast<f32>(extractBits(a, 0, 4)) / 16; }));
  table.add("v_cvt_f32_ubyte0", lanewise([](u32 a) -> f32 { return a & 0xff; }));
  table.add("v_cvt_f32_ubyte1", lanewise([](u32 a) -> f32 { return a >> 8 & 0xff; }));
  table.add("v_cvt_f32_ubyte2", lanewise([](u32 a) -> f32 { return a >> 16 & 0xff; }));
  table.add("v_cvt_f32_ubyte3", lanewise([](u32 a) -> f32 { return a >> 24; }));
  table.add("v_cvt_norm_i16_f16", lanewise([](F16 a) { return normalised<i16>(a); }));
  table.add("v_cvt_norm_u16_f16", lanewise([](F16 a) { return normalised<u16>(a); }));
  table.add("v_cvt_pk_u8_f32", lanewise([](f32 a, u32 index, u32 into) { return insertByte(a, index, into); }));
  table.add("v_cvt_pkaccum_u8_f32", lanewise([](f32 a, u32 index, u32 into) { return insertByte(a, index, into); }).as(Form::Accumulating));
}
// clang-format on

} // namespace

void addVectorFloat(InstructionTable& table) {
  addArithmetic<F16>(table);
  addArithmetic<f32>(table);
  addArithmetic<f64>(table);
  addNarrowArithmetic<F16>(table);
  addNarrowArithmetic<f32>(table);
  addConversions(table);
  // clang-format off
  table.add("v_mul_legacy_f32", lanewise([](f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; }));
  table.add("v_minimum3_f32", lanewise([](f32 a, f32 b, f32 c) { return extremeOrNan<false>(a, b, c); }));
  table.add("v_maximum3_f32", lanewise([](f32 a, f32 b, f32 c) { return extremeOrNan<true>(a, b, c); }));
  table.add("v_cubeid_f32", lanewise([](f32 x, f32 y, f32 z) { return cubePoint(x, y, z).face; }));
  table.add("v_cubesc_f32", lanewise([](f32 x, f32 y, f32 z) { return cubePoint(x, y, z).s; }));
  table.add("v_cubetc_f32", lanewise([](f32 x, f32 y, f32 z) { return cubePoint(x, y, z).t; }));
  table.add("v_cubema_f32", lanewise([](f32 x, f32 y, f32 z) { return 2 * cubePoint(x, y, z).majorAxis; }));
  table.add("v_rcp_f64", lanewise([](f64 a) { return 1 / a; }));
  table.add("v_sqrt_f64", lanewise([](f64 a) { return std::sqrt(a); }));
  table.add("v_rsq_f64", lanewise([](f64 a) { return 1 / std::sqrt(a); }));
  table.add("v_trig_preop_f64", lanewise([](f64 a, u32 segment) { return segmentOfTwoOverPi(a, segment); }));
  // clang-format on
}

} // namespace ldsrace::sim
