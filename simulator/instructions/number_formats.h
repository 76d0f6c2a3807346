// The formats of matrix elements and of the conversion instructions, from 32-bit floats down to 4
// bits (CDNA4 ISA, sections 7.2 and 7.3). Elements lie packed in consecutive rows, lowest first.
#pragma once

#include "simulator/instructions/float_math.h"

namespace ldsrace::sim {

struct NumberFormat {
  enum class Specials : u8 {
    /// Every code is a number.
    None,
    /// The largest magnitude is a NaN, and there is no infinity.
    NanOnly,
    Ieee,
    /// gfx942's 8-bit formats: the code of -0 is the one NaN.
    NanForNegativeZero,
    /// Not a float at all, but a signed integer.
    Integer
  };

  u8 bits = 32;
  u8 mantissaBits = 23;
  u8 bias = 127;
  Specials specials = Specials::Ieee;

  /// By its name in mnemonics, such as `bf8`, which means different things on different processors.
  static NumberFormat named(const Translator& translator, llvm::StringRef name);

  u32 signBit() const { return 1U << (bits - 1); }
  u32 largestFinite() const {
    const u32 reserved =
        specials == Specials::Ieee ? 1U << mantissaBits : specials == Specials::NanOnly;
    return signBit() - 1 - reserved;
  }
  u32 nan() const {
    return specials == Specials::NanForNegativeZero ? signBit()
           : specials == Specials::Ieee ? largestFinite() + 1 + (1U << (mantissaBits - 1))
                                        : signBit() - 1;
  }
};

/// For formats of fewer than 16 bits.
LDSRACE_INLINE f32 decodeSmallFloat(u32 code, NumberFormat format) {
  const u32 magnitude = code & (format.signBit() - 1);
  const u32 sign = (code & format.signBit()) << (32 - format.bits);
  const u32 normal = (magnitude << (23 - format.mantissaBits)) + ((127 - format.bias) << 23);
  const f32 denormal = static_cast<f32>(static_cast<i32>(magnitude)) *
                       powerOfTwo<f32>(1 - format.bias - format.mantissaBits);
  const u32 number = magnitude >> format.mantissaBits == 0 ? bitsOf(denormal) : normal;
  const u32 infinity =
      format.specials == NumberFormat::Specials::Ieee ? format.largestFinite() + 1 : ~0U;
  const u32 onlyNan =
      format.specials == NumberFormat::Specials::NanForNegativeZero ? format.nan() : ~0U;
  const bool isSpecial = (magnitude > format.largestFinite()) | (code == onlyNan);
  return std::bit_cast<f32>(sign | (!isSpecial              ? number
                                    : magnitude == infinity ? 0x7f800000
                                                            : 0x7fc00000));
}

/// Converts element number `index` of every lane to a float.
LDSRACE_INLINE void widenElement(Row& to, const Row* from, unsigned index, NumberFormat format) {
  const unsigned offset = index * format.bits;
  const Row& row = from[offset / 32];
  const u32 shift = offset % 32;
  auto convert = [&](auto valueOf) {
    forAllLanes([&](size_t lane) {
      [[clang::always_inline]] to[lane] = bitsOf<f32>(valueOf(row[lane] >> shift, lane));
    });
  };
  if (format.bits == 32) {
    copyLanes(to, allLanes, row);
  } else if (format.bits == 16 && format.bias == 127) {
    [[clang::always_inline]] convert([](u32 bits, size_t) { return Element<BF16>::load(bits); });
  } else if (format.bits == 16) {
    [[clang::always_inline]] convert([](u32 bits, size_t) { return Element<F16>::load(bits); });
  } else if (format.specials == NumberFormat::Specials::Integer) {
    [[clang::always_inline]] convert([](u32 bits, size_t) -> f32 { return static_cast<i8>(bits); });
  } else {
    // A 6-bit element may run over into the next row.
    const Row& next = from[(offset + format.bits - 1) / 32];
    [[clang::always_inline]] convert([&](u32 bits, size_t lane) {
      return decodeSmallFloat((bits | next[lane] << 1 << (31 - shift)) & (2 * format.signBit() - 1),
                              format);
    });
  }
}

/// The power of two that an 8-bit exponent (E8M0) stands for.
LDSRACE_INLINE f32 scaleFactor(u32 exponent) {
  constexpr u32 topMantissaBit = 1 << 22;
  return std::bit_cast<f32>(exponent << 23 |
                            (exponent == 0 || exponent == 255 ? topMantissaBit : 0));
}

} // namespace ldsrace::sim
