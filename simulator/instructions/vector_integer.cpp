// Moves, logic and integer arithmetic on the vector ALU (CDNA4 ISA, sections 12.7, 12.8 and 12.11).
#include "simulator/instructions/groups.h"
#include "simulator/instructions/integer_math.h"
#include "simulator/instructions/vector_operands.h"

namespace ldsrace::sim {
namespace {

using Form = VectorOperation::Form;

LDSRACE_INLINE u32 low24(u32 a) { return a & 0xffffff; }
LDSRACE_INLINE i32 low24(i32 a) { return extractBits(a, 0, 24); }

template <class T>
LDSRACE_INLINE T median(T a, T b, T c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

/// `v_perm_b32`: a selector picks a byte of `high:low`, or one's sign, or a constant.
LDSRACE_INLINE u32 pickByte(u32 high, u32 low, u32 selector) {
  const u32 index = selector < 8 ? selector : 2 * selector + 1;
  const u32 byte = (index & 4 ? high : low) >> index % 4 * 8 & 0xff;
  if (selector >= 12)
    return selector == 12 ? 0 : 0xff;
  return selector < 8 ? byte : (byte >> 7) * 0xff;
}

LDSRACE_INLINE u32 permuteBytes(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
#pragma unroll
  for (unsigned shift = 0; shift < 32; shift += 8)
    result |= pickByte(high, low, selectors >> shift & 0xff) << shift;
  return result;
}

/// Selectors 8 to 11 pick signs, and those above 12 give ones.
LDSRACE_INLINE bool picksBytesOrZeros(u32 selectors) {
  const u32 special = (selectors >> 3 & 0x01010101) * 0xff;
  return ((selectors & 0xf0f0f0f0) | ((selectors ^ 0x0c0c0c0c) & special)) == 0;
}

LDSRACE_INLINE u32 pickBytesOrZeros(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
#pragma unroll
  for (unsigned shift = 0; shift < 32; shift += 8)
    result |= ((selectors & 4 << shift ? high : low) >> (selectors >> shift) % 4 * 8 & 0xff)
              << shift;
  return result & ~((selectors >> 3 & 0x01010101) * 0xff);
}

LDSRACE_INLINE u32 lookUpBits(u32 a, u32 b, u32 c, u32 table) {
  auto entry = [&](unsigned index) { return -(table >> index & 1); };
  auto choose = [](u32 condition, u32 ifOne, u32 ifZero) {
    return (condition & ifOne) | (~condition & ifZero);
  };
  auto half = [&](unsigned first) {
    return choose(b, choose(c, entry(first + 3), entry(first + 2)),
                  choose(c, entry(first + 1), entry(first)));
  };
  return choose(a, half(4), half(0));
}

LDSRACE_INLINE u32 distance(u32 a, u32 b) { return a > b ? a - b : b - a; }

/// The masked form leaves out the elements where `b` is zero.
template <unsigned width, bool masked = false>
LDSRACE_INLINE u32 sumOfDistances(u32 a, u32 b) {
  u32 sum = 0;
#pragma unroll
  for (unsigned offset = 0; offset < 32; offset += width)
    if (const u32 reference = extractBits(b, offset, width); !masked || reference != 0)
      sum += distance(extractBits(a, offset, width), reference);
  return sum;
}

template <bool masked>
LDSRACE_INLINE u64 slidingDistances(u64 a, u32 b, u64 c) {
  u64 sums = 0;
#pragma unroll
  for (unsigned step = 0; step < 4; ++step)
    sums |= ((sumOfDistances<8, masked>(a >> 8 * step, b) + (c >> 16 * step)) & 0xffff)
            << 16 * step;
  return sums;
}

LDSRACE_INLINE u32 averageBytes(u32 a, u32 b, u32 rounding) {
  return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & rounding & 0x01010101);
}

/// The bits of `high:low` that a shift by less than 32 leaves in one of the two.
LDSRACE_INLINE u32 funnelLeft(u32 high, u32 low, u32 n) {
  return high << n % 32 | low >> 1 >> (31 - n % 32);
}
LDSRACE_INLINE u32 funnelRight(u32 high, u32 low, u32 n) {
  return low >> n % 32 | high << 1 << (31 - n % 32);
}

LDSRACE_INLINE Split shiftLeft(Split a, u32 n) {
  const u32 low = a.low << n % 32;
  return {n & 32 ? 0 : low, n & 32 ? low : funnelLeft(a.high, a.low, n)};
}

/// Arithmetic if `T` is signed.
template <class T>
LDSRACE_INLINE Split shiftRight(Split a, u32 n) {
  const u32 high = static_cast<T>(a.high) >> n % 32;
  const u32 filling = static_cast<T>(a.high) >> 31 >> 1;
  return {n & 32 ? high : funnelRight(a.high, a.low, n), n & 32 ? filling : high};
}

/// A count above 4 acts as 0.
LDSRACE_INLINE Split shiftAndAdd(Split a, u32 count, Split b) {
  const u32 n = count % 8 > 4 ? 0 : count % 8;
  const auto [low, carry] = addWithCarry(a.low << n, b.low);
  return {low, funnelLeft(a.high, a.low, n) + b.high + carry};
}

/// The high half of a product is never all ones, so a carry into it goes no further.
LDSRACE_INLINE Flagged<Split> multiplyAddUnsigned(u32 a, u32 b, Split c) {
  const auto [low, lowCarry] = addWithCarry(a * b, c.low);
  const auto [high, carry] = addWithCarry<u32>((u64{a} * b >> 32) + lowCarry, c.high);
  return {{low, high}, carry};
}

/// The flag is bit 64 of the exact sum.
LDSRACE_INLINE Flagged<i64> multiplyAddSigned(i32 a, i32 b, i64 c) {
  const i64 product = i64{a} * b;
  const auto [sum, carry] = addWithCarry<u64>(product, c);
  return {static_cast<i64>(sum), ((product ^ c) < 0) != carry};
}

template <class T>
LDSRACE_INLINE u16 packShifted(i32 a, i32 b, u32 shift) {
  return static_cast<u8>(saturate<T>(a >> shift % 32)) |
         static_cast<u8>(saturate<T>(b >> shift % 32)) << 8;
}

template <class T>
void addOrdering(InstructionTable& table) {
  const std::string type = suffixOf<T>();
  table.add("v_min" + type, lanewise([](T a, T b) { return std::min(a, b); }));
  table.add("v_max" + type, lanewise([](T a, T b) { return std::max(a, b); }));
  table.add("v_min3" + type, lanewise([](T a, T b, T c) { return std::min(std::min(a, b), c); }));
  table.add("v_max3" + type, lanewise([](T a, T b, T c) { return std::max(std::max(a, b), c); }));
  table.add("v_med3" + type, lanewise([](T a, T b, T c) { return median(a, b, c); }));
}

// clang-format off
template <class T>
void addIntegerArithmetic(InstructionTable& table) {
  using Bits = std::make_unsigned_t<T>;
  const std::string type = suffixOf<T>();
  addOrdering<T>(table);
  table.add("v_add" + type, lanewise([](Bits a, Bits b) -> Bits { return a + b; }).clampedBy([](T a, T b) { return addSaturating(a, b); }));
  table.add("v_sub" + type, lanewise([](Bits a, Bits b) -> Bits { return a - b; }).clampedBy([](T a, T b) { return subtractSaturating(a, b); }));
  if constexpr (std::is_unsigned_v<T>)
    table.add("v_subrev" + type, lanewise([](T a, T b) -> T { return b - a; }).clampedBy([](T a, T b) { return subtractSaturating(b, a); }));
}

template <class T, class Wide>
void addMultiplyAdd16(InstructionTable& table) {
  const VectorOperation narrow = lanewise([](T a, T b, T c) -> T { return Wide{a} * b + c; })
                                     .clampedBy([](T a, T b, T c) { return saturate<T>(Wide{a} * b + c); });
  table.add("v_mad" + suffixOf<T>(), narrow);
  table.add("v_mad_legacy" + suffixOf<T>(), narrow);
  table.add("v_mad" + suffixOf<Wide>() + suffixOf<T>(), lanewise([](T a, T b, u32 c) -> u32 { return Wide{a} * b + c; })
                                                            .clampedBy([](T a, T b, Wide c) { return addSaturating<Wide>(Wide{a} * b, c); }));
}

void addMultiplication(InstructionTable& table) {
  addMultiplyAdd16<u16, u32>(table);
  addMultiplyAdd16<i16, i32>(table);
  table.add("v_mul_lo_u16", lanewise([](u16 a, u16 b) -> u16 { return u32{a} * b; }));
  table.add("v_mul_lo_u32", lanewise([](u32 a, u32 b) { return a * b; }));
  table.add("v_mul_hi_u32", lanewise([](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; }));
  table.add("v_mul_hi_i32", lanewise([](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; }));
  table.add("v_mul_u32_u24", lanewise([](u32 a, u32 b) { return low24(a) * low24(b); })
                                 .clampedBy([](u32 a, u32 b) { return saturate<u32>(u64{low24(a)} * low24(b)); }));
  table.add("v_mul_i32_i24", lanewise([](i32 a, i32 b) { return u32(low24(a)) * u32(low24(b)); })
                                 .clampedBy([](i32 a, i32 b) { return saturate<i32>(i64{low24(a)} * low24(b)); }));
  table.add("v_mul_hi_u32_u24", lanewise([](u32 a, u32 b) -> u32 { return u64{low24(a)} * low24(b) >> 32; }));
  table.add("v_mul_hi_i32_i24", lanewise([](i32 a, i32 b) -> i32 { return i64{low24(a)} * low24(b) >> 32; }));
  table.add("v_mad_u32_u24", lanewise([](u32 a, u32 b, u32 c) { return low24(a) * low24(b) + c; })
                                 .clampedBy([](u32 a, u32 b, u32 c) { return saturate<u32>(u64{low24(a)} * low24(b) + c); }));
  table.add("v_mad_i32_i24", lanewise([](i32 a, i32 b, u32 c) { return u32(low24(a)) * u32(low24(b)) + c; })
                                 .clampedBy([](i32 a, i32 b, i32 c) { return saturate<i32>(i64{low24(a)} * low24(b) + c); }));
  table.add("v_mad_u64_u32", lanewise([](u32 a, u32 b, Split c) { return multiplyAddUnsigned(a, b, c); }));
  table.add("v_mad_i64_i32", lanewise([](i32 a, i32 b, i64 c) { return multiplyAddSigned(a, b, c); }));
}

void addCarries(InstructionTable& table) {
  table.add("v_add_co_u32", lanewise([](u32 a, u32 b) { return addWithCarry(a, b); })
                                .clampedBy([](u32 a, u32 b) { return Flagged<u32>{addSaturating(a, b), a + b < a}; }));
  table.add("v_sub_co_u32", lanewise([](u32 a, u32 b) { return subtractWithBorrow(a, b); })
                                .clampedBy([](u32 a, u32 b) { return Flagged<u32>{subtractSaturating(a, b), a < b}; }));
  table.add("v_subrev_co_u32", lanewise([](u32 a, u32 b) { return subtractWithBorrow(b, a); })
                                   .clampedBy([](u32 a, u32 b) { return Flagged<u32>{subtractSaturating(b, a), b < a}; }));
  table.add("v_addc_co_u32", lanewise([](u32 a, u32 b, Flag carry) { return addWithCarry(a, b, carry.value); }));
  table.add("v_subb_co_u32", lanewise([](u32 a, u32 b, Flag borrow) { return subtractWithBorrow(a, b, borrow.value); }));
  table.add("v_subbrev_co_u32", lanewise([](u32 a, u32 b, Flag borrow) { return subtractWithBorrow(b, a, borrow.value); }));
}

template <class T>
void addShifts(InstructionTable& table) {
  using Signed = std::make_signed_t<T>;
  const std::string b = "_b" + std::to_string(bitsIn<T>);
  table.add("v_lshlrev" + b, lanewise([](T n, T a) -> T { return a << n % bitsIn<T>; }));
  table.add("v_lshrrev" + b, lanewise([](T n, T a) -> T { return a >> n % bitsIn<T>; }));
  table.add("v_ashrrev" + suffixOf<Signed>(), lanewise([](T n, Signed a) -> Signed { return a >> n % bitsIn<T>; }));
}

void addBitOperations(InstructionTable& table) {
  addShifts<u16>(table);
  addShifts<u32>(table);
  table.add("v_lshlrev_b64", lanewise([](u32 n, Split a) { return shiftLeft(a, n); }));
  table.add("v_lshrrev_b64", lanewise([](u32 n, Split a) { return shiftRight<u32>(a, n); }));
  table.add("v_ashrrev_i64", lanewise([](u32 n, Split a) { return shiftRight<i32>(a, n); }));
  table.add("v_not_b32", lanewise([](u32 a) { return ~a; }));
  table.add("v_and_b32", lanewise([](u32 a, u32 b) { return a & b; }));
  table.add("v_or_b32", lanewise([](u32 a, u32 b) { return a | b; }));
  table.add("v_xor_b32", lanewise([](u32 a, u32 b) { return a ^ b; }));
  table.add("v_xnor_b32", lanewise([](u32 a, u32 b) { return ~(a ^ b); }));
  table.add("v_or3_b32", lanewise([](u32 a, u32 b, u32 c) { return a | b | c; }));
  table.add("v_and_or_b32", lanewise([](u32 a, u32 b, u32 c) { return (a & b) | c; }));
  table.add("v_lshl_or_b32", lanewise([](u32 a, u32 n, u32 c) { return a << n % 32 | c; }));
  table.add("v_bitop3_b32", lanewise([](u32 a, u32 b, u32 c, Immediate t) { return lookUpBits(a, b, c, t.value); }).as(Form::TruthTable));
  table.add("v_bitop3_b16", lanewise([](u16 a, u16 b, u16 c, Immediate t) -> u16 { return lookUpBits(a, b, c, t.value); }).as(Form::TruthTable));
  table.add("v_bfi_b32", lanewise([](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); }));
  table.add("v_bfm_b32", lanewise([](u32 width, u32 offset) { return ((1U << width % 32) - 1) << offset % 32; }));
  table.add("v_bfe_u32", lanewise([](u32 a, u32 offset, u32 width) { return extractBits(a, offset % 32, width % 32); }));
  table.add("v_bfe_i32", lanewise([](i32 a, u32 offset, u32 width) { return extractBits(a, offset % 32, width % 32); }));
  table.add("v_bfrev_b32", lanewise([](u32 a) { return __builtin_bitreverse32(a); }));
  table.add("v_ffbh_u32", lanewise([](u32 a) { return leadingZeros(a); }));
  table.add("v_ffbh_i32", lanewise([](i32 a) { return leadingSignBits(a); }));
  table.add("v_ffbl_b32", lanewise([](u32 a) { return lowestOne(a); }));
  table.add("v_bcnt_u32_b32", lanewise([](u32 a, u32 b) { return std::popcount(a) + b; }));
  table.add("v_mbcnt_lo_u32_b32", lanewise([](u32 a, u32 b, LaneId l) { return std::popcount(l.value < 32 ? a & ~(~0U << l.value % 32) : a) + b; }));
  table.add("v_mbcnt_hi_u32_b32", lanewise([](u32 a, u32 b, LaneId l) { return std::popcount(l.value < 32 ? 0 : a & ~(~0U << l.value % 32)) + b; }));
  table.add("v_alignbit_b32", lanewise([](u32 a, u32 b, u32 n) { return funnelRight(a, b, n); }));
  table.add("v_alignbyte_b32", lanewise([](u32 a, u32 b, u32 n) { return funnelRight(a, b, 8 * n); }));
  table.add("v_perm_b32", lanewise([](u32 a, u32 b, u32 selectors) { return permuteBytes(a, b, selectors); },
                                   [](u32, u32, u32 selectors) { return picksBytesOrZeros(selectors); },
                                   [](u32 a, u32 b, u32 selectors) { return pickBytesOrZeros(a, b, selectors); }));
  table.add("v_prng_b32", lanewise([](u32 a) { return nextRandom(a); }));
}

void addPackingAndDistances(InstructionTable& table) {
  table.add("v_cvt_pk_u16_u32", lanewise([](u32 a, u32 b) { return Pair<u16>{saturate<u16>(a), saturate<u16>(b)}; }));
  table.add("v_cvt_pk_i16_i32", lanewise([](i32 a, i32 b) { return Pair<i16>{saturate<i16>(a), saturate<i16>(b)}; }));
  table.add("v_sat_pk_u8_i16", lanewise([](Pair<i16> a) -> u32 { return packShifted<u8>(a.low, a.high, 0); }));
  table.add("v_ashr_pk_i8_i32", lanewise([](i32 a, i32 b, u32 n) { return packShifted<i8>(a, b, n); }));
  table.add("v_ashr_pk_u8_i32", lanewise([](i32 a, i32 b, u32 n) { return packShifted<u8>(a, b, n); }));
  table.add("v_lerp_u8", lanewise([](u32 a, u32 b, u32 c) { return averageBytes(a, b, c); }));
  table.add("v_sad_u8", lanewise([](u32 a, u32 b, u32 c) { return sumOfDistances<8>(a, b) + c; }));
  table.add("v_sad_hi_u8", lanewise([](u32 a, u32 b, u32 c) { return (sumOfDistances<8>(a, b) << 16) + c; }));
  table.add("v_sad_u16", lanewise([](u32 a, u32 b, u32 c) { return sumOfDistances<16>(a, b) + c; }));
  table.add("v_sad_u32", lanewise([](u32 a, u32 b, u32 c) { return distance(a, b) + c; }));
  table.add("v_msad_u8", lanewise([](u32 a, u32 b, u32 c) { return sumOfDistances<8, true>(a, b) + c; }));
  table.add("v_qsad_pk_u16_u8", lanewise([](u64 a, u32 b, u64 c) { return slidingDistances<false>(a, b, c); }));
  table.add("v_mqsad_pk_u16_u8", lanewise([](u64 a, u32 b, u64 c) { return slidingDistances<true>(a, b, c); }));
}
// clang-format on

/// `v_mqsad_u32_u8` has four sums, each in a register of its own.
void translateQuadDistances(Translator& translator) {
  const VectorFields fields(translator, {});
  if (fields.clamp || translator.mode().indexedOperands() != 0)
    translator.refuse("clamp or indexed operands");
  const RowId bytes = fetchOperand(translator, fields.sources[0].code, qwordType);
  const RowId reference = fetchOperand(translator, fields.sources[1].code, dwordType);
  const RowId addends = fetchOperand(translator, fields.sources[2].code, dwordType);
  for (unsigned step = 0; step < 4; ++step)
    translator.emit(laneHandler([](Split a, u32 b, u32 c, Immediate shift) {
                      return sumOfDistances<8, true>(funnelRight(a.high, a.low, shift.value), b) +
                             c;
                    }),
                    {.result = RowId::vgpr(fields.destination) + step,
                     .sources = {bytes, reference, addends + step},
                     .immediate = 8 * step});
}

/// Moves to, from and between AGPRs have no modifiers.
InstructionTable::Translation accumulatorMove(bool toAgpr, bool fromAgpr) {
  return [=](Translator& translator) {
    const VectorFields fields(translator, {});
    const unsigned code = fields.sources[0].code;
    const RowId source =
        fromAgpr ? RowId::agpr(code % 256) : fetchOperand(translator, code, dwordType);
    emitCopyToDestination(translator, RowId::vgprOrAgpr(fields.destination, toAgpr),
                          fetchIfIndexed(translator, 0, source, 1));
  };
}

} // namespace

void addVectorInteger(InstructionTable& table) {
  addIntegerArithmetic<u16>(table);
  addIntegerArithmetic<i16>(table);
  addIntegerArithmetic<u32>(table);
  addIntegerArithmetic<i32>(table);
  addMultiplication(table);
  addCarries(table);
  addBitOperations(table);
  addPackingAndDistances(table);

  table.add("v_mqsad_u32_u8", translateQuadDistances);
  table.add("v_nop", [](Translator&) {});
  table.add("v_accvgpr_read_b32", accumulatorMove(false, true));
  table.add("v_accvgpr_write_b32", accumulatorMove(true, false));
  table.add("v_accvgpr_mov_b32", accumulatorMove(true, true));
  // clang-format off
  table.add("v_mov_b32", lanewise([](u32 a) { return a; }));
  table.add("v_mov_b64", lanewise([](Split a) { return a; }));
  table.add("v_cndmask_b32", lanewise([](u32 a, u32 b, Flag pickB) { return pickB.value ? b : a; }));
  table.add("v_add3_u32", lanewise([](u32 a, u32 b, u32 c) { return a + b + c; }));
  table.add("v_xad_u32", lanewise([](u32 a, u32 b, u32 c) { return (a ^ b) + c; }));
  table.add("v_add_lshl_u32", lanewise([](u32 a, u32 b, u32 n) { return (a + b) << n % 32; }));
  table.add("v_lshl_add_u32", lanewise([](u32 a, u32 n, u32 c) { return (a << n % 32) + c; }));
  table.add("v_lshl_add_u64", lanewise([](Split a, u32 n, Split c) { return shiftAndAdd(a, n, c); }));
  // clang-format on
}

} // namespace ldsrace::sim
