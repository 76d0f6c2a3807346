// What compiled code seldom reaches, so that test/simulator/differential.hip does not: rare
// operations, modifiers and modes. Expected values are worked out from the ISA manual.
#include "test/unit/simulator/kernel_test.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

namespace ldsrace::sim {
namespace {

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

struct Case {
  const char* code;
  /// For v4 to v6, and s20 to s22.
  std::array<uint32_t, 3> inputs;
  uint32_t expected;
};

class Arithmetic : public KernelTest {
protected:
  /// The result's register starts as 0xaaaabbbb.
  void expectVector(std::initializer_list<Case> cases, const char* ending = "") {
    for (const auto& [code, inputs, expected] : cases) {
      std::string text =
          "v_mov_b32 v2, 0xaaaabbbb | s_mov_b32 s24, 0xaaaabbbb | s_cmp_eq_u32 0, 1 |";
      for (unsigned index = 0; index < inputs.size(); ++index)
        text += fmt::format("s_mov_b32 s2{0}, {1} | v_mov_b32 v{2}, s2{0} |", index, inputs[index],
                            4 + index);
      expectValue(text + code + ending, expected);
    }
  }
  void expectScalar(std::initializer_list<Case> cases) {
    expectVector(cases, "| v_mov_b32 v2, s24");
  }
};

// clang-format off
TEST_F(Arithmetic, ScalarOperations) {
  expectScalar({
      {"s_absdiff_i32 s24, s20, s21", {2, 5}, 3},
      {"s_bfe_i32 s24, s20, s21", {0xf00, 0x40008}, 0xffffffff},
      {"s_bfe_u32 s24, s20, s21", {0x80000000, 0x40001c}, 8},
      {"s_bfm_b32 s24, s20, s21", {3, 4}, 0x70},
      {"s_wqm_b32 s24, s20", {0x10200}, 0xf0f00},
      {"s_quadmask_b32 s24, s20", {0x10200}, 0x14},
      {"s_bitreplicate_b64_b32 s[24:25], s20", {5}, 0x33},
      {"s_bitset0_b32 s24, s20", {0}, 0xaaaabbba},
      {"s_flbit_i32 s24, s20", {0xffff3333}, 16},
      {"s_ff0_i32_b32 s24, s20", {0xffffffff}, 0xffffffff},
      {"s_pack_lh_b32_b16 s24, s20, s21", {0x11112222, 0x33334444}, 0x33332222},
      {"s_cmov_b32 s24, s20", {1}, 0xaaaabbbb},
      {"s_mulk_i32 s20, 0xfffe | s_mov_b32 s24, s20", {3}, 0xfffffffa},
      {"s_cmpk_lt_u32 s20, 0xffff | s_cselect_b32 s24, 1, 0", {0x10000}, 0},
      {"s_cmpk_gt_i32 s20, 0xffff | s_cselect_b32 s24, 1, 0", {0}, 1},
      {"s_add_i32 s24, s20, s21 | s_mov_b32 s24, src_scc", {0x7fffffff, 1}, 1},
      {"s_lshl2_add_u32 s24, s20, s21 | s_addc_u32 s24, s24, 0", {0x40000001, 8}, 13},
      {"s_mov_b32 m0, 2 | s_movrels_b32 s24, s20", {1, 2, 3}, 3},
      {"s_mov_b32 m0, 4 | s_movreld_b32 s20, s21", {1, 2}, 2},
      {"s_mov_b64 s[22:23], 0x80000000 | s_mov_b32 s24, s23", {}, 0},
      {"s_call_b64 s[26:27], 2 | s_add_u32 s24, s24, 1 | s_branch 2 | s_mov_b32 s24, 6 | s_setpc_b64 s[26:27]", {}, 7},
  });
}

TEST_F(Arithmetic, IntegerOperations) {
  expectVector({
      {"v_mad_u32_u24 v2, v4, v5, v6", {0xff000002, 0xff000003, 1}, 7},
      {"v_mad_i32_i24 v2, v4, v5, v6", {0x00ffffff, 3, 1}, 0xfffffffe},
      {"v_mul_hi_u32_u24 v2, v4, v5", {0xffffffff, 0x800000}, 0x7fff},
      {"v_mad_i32_i16 v2, v4, v5, v6 op_sel:[1,0,0,0]", {0xfffe0001, 3, 10}, 4},
      {"v_mad_u64_u32 v[8:9], vcc, v4, v4, v[4:5] | v_addc_co_u32 v2, vcc, 0, v9, vcc", {0xffffffff, 1}, 1},
      {"v_mad_u64_u32 v[8:9], vcc, v4, v4, v[4:5] | v_addc_co_u32 v2, vcc, 0, v9, vcc", {0xffffffff, 0}, 0xffffffff},
      {"v_perm_b32 v2, v4, v5, v6", {0x11223344, 0x8566f788, 0x0c0d0701}, 0x00ff11f7},
      {"v_perm_b32 v2, v4, v5, v6", {0x81223344, 0x0566f788, 0x0b0a0908}, 0xff0000ff},
      {"v_bitop3_b32 v2, v4, v5, v6 bitop3:0x6c", {0xf0, 0xcc, 0xaa}, 0x6c},
      {"v_alignbyte_b32 v2, v4, v5, v6", {0x11223344, 0x55667788, 5}, 0x44556677},
      {"v_lerp_u8 v2, v4, v5, v6", {0xff0101, 0xff0202, 0x0100}, 0xff0201},
      {"v_sad_u8 v2, v4, v5, v6", {0x0105, 0x0402, 10}, 16},
      {"v_msad_u8 v2, v4, v5, v6", {0x0105, 0x0400, 10}, 13},
      {"v_mqsad_u32_u8 v[8:11], v[4:5], v6, v[4:7] | v_mov_b32 v2, v10", {0x09070000, 0, 0x0102}, 0x0102 + 13},
      {"v_med3_i32 v2, v4, v5, v6", {5, 0xffffffff, 9}, 5},
      {"v_sat_pk_u8_i16 v2, v4", {0x0200ffff}, 0xff00},
      {"v_ashr_pk_i8_i32 v2, v4, v5, v6", {0xfffff000, 40, 2}, 0xaaaa0a80},
      {"v_dot4_i32_i8 v2, v4, v5, v6", {0xff020304, 0x01010101, 100}, 108},
      {"v_dot8_u32_u4 v2, v4, v5, v6 clamp", {0xf2, 0x21, 0xfffffff0}, 0xffffffff},
      {"v_mov_b32 v2, v6 | v_dot2c_i32_i16 v2, v4, v5", {0xffff0002, 0x00030004, 1}, 6},
      {"v_prng_b32 v2, v4", {0x80000001}, 199},
      {"v_mad_i64_i32 v[8:9], vcc, v4, v5, 0 | v_cndmask_b32 v2, 0, v5, vcc", {0xffffffff, 3}, 3},
  });
}

TEST_F(Arithmetic, FloatOperations) {
  expectVector({
      {"v_min_f32 v2, v4, v5", {0, 0x80000000}, 0x80000000},
      {"v_max_f32 v2, v4, v5", {0x7fc00000, bits(1)}, bits(1)},
      {"v_max_f32 v2, v4, v5", {bits(1), 0x7f800001}, 0x7fc00001},
      {"v_maximum3_f32 v2, v4, v5, v6", {bits(1), bits(2), 0x7fc00000}, 0x7fc00000},
      {"v_med3_f32 v2, v4, v5, v6", {bits(3), 0x7fc00000, bits(2)}, bits(2)},
      {"v_fract_f32 v2, v4", {bits(-1e-20F)}, 0x3f7fffff},
      {"v_mul_legacy_f32 v2, v4, v5", {0, 0x7f800000}, 0},
      {"v_rcp_f32 v2, v4", {1}, 0x7f800000},
      {"v_exp_f32 v2, v4", {bits(-130)}, 0},
      {"v_sin_f32 v2, v4", {bits(2.75F)}, bits(-1)},
      {"v_cos_f32 v2, v4", {bits(0.5F)}, bits(-1)},
      {"v_cvt_i32_f32 v2, v4", {bits(-1e20F)}, 0x80000000},
      {"v_cvt_u32_f32 v2, v4", {bits(1e20F)}, 0xffffffff},
      {"v_cvt_i32_f32 v2, v4", {0x7fc00000}, 0},
      {"v_cvt_pkrtz_f16_f32 v2, v4, v5", {bits(1.9999F), bits(-1e9F)}, 0xfbff3fff},
      {"v_cvt_pk_bf16_f32 v2, v4, v5", {0x3f808000, 0x3f818000}, 0x3f823f80},
      {"v_cvt_pknorm_i16_f32 v2, v4, v5", {bits(-2), bits(0.5F)}, 0x40008001},
      {"v_cvt_pk_u8_f32 v2, v4, v5, v6", {bits(300), 1, 0x11223344}, 0x1122ff44},
      {"v_cubeid_f32 v2, v4, v5, v6", {bits(1), bits(-3), bits(2)}, bits(3)},
      {"v_fmamk_f32 v2, v4, 0x41200000, v5", {bits(2), bits(3)}, bits(23)},
      {"v_fmaak_f32 v2, v4, v5, 0x41200000", {bits(2), bits(3)}, bits(16)},
      {"v_dot2_f32_bf16 v2, v4, v5, v6", {0x40003f80, 0x40404080, bits(1)}, bits(11)},
      // 1025/1024 * 1.5 is halfway between two halves, and the tiny addend decides.
      {"v_fma_f16 v2, v4, v5, v6", {0x3c01, 0x3e00, 0x8001}, 0xaaaa3e01},
  });
}

TEST_F(Arithmetic, Modifiers) {
  expectVector({
      {"v_add_f32 v2, -abs(v4), abs(s21)", {bits(-3), bits(-1)}, bits(-2)},
      {"v_add_f32 v2, v4, v5 clamp", {bits(3), bits(1)}, bits(1)},
      {"v_add_f32 v2, v4, v5 clamp", {0x7fc00000, 0}, 0},
      {"v_sub_u32 v2, v4, v5 clamp", {1, 2}, 0},
      {"v_add_f16 v2, 1.0, v4", {0x12343c00}, 0x4000},
      {"v_add_i16 v2, v4, v5 op_sel:[1,0,1] clamp", {0x7fff0000, 1}, 0x7fffbbbb},
      {"v_add_u32_sdwa v2, sext(v4), v5 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:WORD_1", {0xff00, 0x50000}, 0x4bbbb},
      {"v_mov_b32_sdwa v2, v4 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", {0x181}, 0xffff8100},
      {"v_cmp_eq_u32_sdwa s[24:25], v4, v5 src0_sel:BYTE_2 src1_sel:DWORD | v_mov_b32 v2, s25", {0x70000, 7}, 0xffffffff},
      {"v_pk_add_f16 v2, v4, v5 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1]", {0x40004400, 0x3c00}, 0x42004200},
      {"v_pk_mul_f16 v2, v4, 2.0 op_sel_hi:[1,0]", {0x40003c00}, 0x44004000},
      {"v_pk_add_f32 v[4:5], v[4:5], v[4:5] op_sel:[0,1] op_sel_hi:[0,0] | v_mov_b32 v2, v5", {bits(1), bits(5)}, bits(2)},
      {"v_pk_mov_b32 v[2:3], v[4:5], v[4:5] op_sel:[1,0]", {1, 2}, 2},
      {"v_fma_mixhi_f16 v2, v4, v5, v6 op_sel:[1,0,0] op_sel_hi:[1,0,0]", {0x40000000, bits(3), bits(2)}, 0x4800bbbb},
  });
}

TEST_F(Arithmetic, Modes) {
  expectVector({
      {"v_add_f32 v2, v4, v5", {1, 2}, 3},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0 | v_add_f32 v2, v4, v5", {1, 2}, 0},
      {"s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s22 | v_add_f32 v2, v4, v5", {bits(1), bits(1e-20F), 1}, bits(1) + 1},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 3 | v_cvt_f16_f32 v2, v4", {bits(1.9999F)}, 0x3fff},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1 | v_cvt_f16_f32 v2, v4", {bits(1e9F)}, 0x7bff},
      {"v_mul_f32 v2, v4, v5 mul:4", {bits(1), bits(3)}, bits(3)},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 10), 0 | v_mul_f32 v2, v4, v5 mul:4", {bits(1), bits(3)}, bits(12)},
      {"s_getreg_b32 s24, hwreg(HW_REG_MODE, 4, 6) | v_mov_b32 v2, s24", {}, 0x3f},
      {"s_setvskip s20, 1 | v_mov_b32 v2, 0 | s_setvskip 0, 0", {2}, 0xaaaabbbb},
      {"s_setvskip s20, 1 | v_mov_b32 v2, 0 | s_setvskip 0, 0", {1}, 0},
      {"s_set_gpr_idx_on s20, gpr_idx(SRC0) | v_mov_b32 v2, v4 | s_set_gpr_idx_off", {2, 7, 9}, 9},
      {"s_set_gpr_idx_on s20, gpr_idx(DST) | v_mov_b32 v0, v5 | s_set_gpr_idx_off", {2, 7}, 7},
      {"s_set_gpr_idx_on s20, gpr_idx(SRC0,DST) | v_pk_mul_f32 v[0:1], v[4:5], 2.0 op_sel_hi:[1,0] | s_set_gpr_idx_off", {2, 0, bits(3)}, bits(6)},
      {"s_set_gpr_idx_on s20, gpr_idx(SRC0,DST) | v_writelane_b32 v4, 9, 5 | v_readlane_b32 s24, v4, 5 | s_set_gpr_idx_off | v_readlane_b32 s25, v6, 5 | s_add_u32 s24, s24, s25 | v_mov_b32 v2, s24", {2}, 18},
      {"v_accvgpr_write_b32 a3, v5 | s_set_gpr_idx_on s20, gpr_idx(SRC0) | v_accvgpr_read_b32 v2, a1 | s_set_gpr_idx_off", {2, 7}, 7},
  });
}

TEST_F(Arithmetic, SmallFloatPlacesScalesAndRounding) {
  expectVector({
      {"v_cvt_pk_fp8_f32 v2, v4, v5 op_sel:[0,0,1]", {bits(1), bits(-2)}, 0xc038bbbb},
      {"v_cvt_f32_fp8_sdwa v2, v4 src0_sel:BYTE_2", {0x380000}, bits(1)},
      {"v_cvt_pk_f32_bf8_sdwa v[8:9], v4 src0_sel:WORD_1 | v_mov_b32 v2, v9", {0x40000000}, bits(2)},
      {"v_cvt_sr_fp8_f32 v2, v4, v5 op_sel:[0,0,1,0]", {bits(1.0625F), 0x7fffffff}, 0xaaaa38bb},
      {"v_cvt_sr_fp8_f32 v2, v4, v5 op_sel:[0,0,1,1]", {bits(1.0625F), 0x80000000}, 0x39aabbbb},
      {"v_cvt_sr_bf16_f32 v2, v4, v5", {0x3f800001, 0xffff0000}, 0xaaaa3f81},
      {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1 | v_cvt_pk_fp8_f32 v2, v4, v5", {bits(1000), 0xff800000}, 0xaaaafe7e},
      {"v_cvt_scalef32_pk_fp4_f32 v2, v4, v5, v6 op_sel:[0,0,0,1]", {bits(12), bits(-100), bits(7)}, 0xaaf5bbbb},
      {"v_cvt_scalef32_pk_bf16_fp4 v2, v4, v5 op_sel:[1,0,0]", {0xf500, bits(0.5F)}, 0xc0403fc0},
      {"v_cvt_scalef32_pk_fp8_f16 v2, v4, v5", {0x44004000, bits(2)}, 0xaaaa4038},
      // Element 5 of 32 straddles two registers, and comes from the second source.
      {"v_mov_b32 v34, v4 | v_cvt_scalef32_2xpk16_fp6_f32 v[8:13], v[16:31], v[32:47], 2.0 |"
       "v_cvt_scalef32_pk32_f32_fp6 v[16:47], v[8:13], 4.0 | v_mov_b32 v2, v21", {bits(-7.5F)}, bits(-15)},
  });
}
// clang-format on

struct SmallFormat {
  const char* processor;
  const llvm::fltSemantics& semantics;
  const char* widen;
  const char* narrow;
};

class SmallFloats : public KernelTest, public testing::WithParamInterface<SmallFormat> {
protected:
  /// Applies an instruction from v4 to v2 to each of the inputs.
  std::vector<uint32_t> apply(const char* instruction, const std::vector<uint32_t>& inputs) {
    std::ranges::copy(inputs, data.begin());
    const LaunchResult result =
        run(fmt::format(
                "v_lshl_add_u32 v1, s2, 8, v1 | global_load_dword v4, v1, s[4:5] | s_waitcnt 0 |"
                "{} | global_store_dword v1, v2, s[4:5]",
                instruction),
            {.workgroups = dataWords / 64, .processor = GetParam().processor});
    EXPECT_FALSE(result.fault);
    return {data.begin(), data.begin() + inputs.size()};
  }

  static llvm::APFloat converted(llvm::APFloat value, const llvm::fltSemantics& semantics) {
    bool losesInfo = false;
    value.convert(semantics, llvm::APFloat::rmNearestTiesToEven, &losesInfo);
    return value;
  }
};

// Every code, and the floats at and around each point where rounding changes, against LLVM.
TEST_P(SmallFloats, AgreeWithApFloat) {
  const llvm::fltSemantics& semantics = GetParam().semantics;
  const unsigned width = llvm::APFloat::getSizeInBits(semantics);
  auto decode = [&](uint32_t code) {
    const llvm::APFloat value(semantics, llvm::APInt(32, code).trunc(width));
    return converted(value, llvm::APFloat::IEEEsingle()).convertToFloat();
  };
  auto same = [](float a, float b) {
    return bits(a) == bits(b) || (std::isnan(a) && std::isnan(b));
  };

  std::vector<uint32_t> codes;
  std::vector<uint32_t> floats{bits(1e30F), bits(-1e30F), 1};
  for (uint32_t code = 0; code < 1U << width; ++code) {
    codes.push_back(code);
    for (const float point :
         {decode(code), (decode(code) + decode(code + 1)) / 2, decode(code) * 1.0625F})
      if (std::isfinite(point) && point != 0)
        floats.insert(floats.end(), {bits(point) - 1, bits(point), bits(point) + 1});
  }
  for (const auto [code, result] : llvm::zip(codes, apply(GetParam().widen, codes)))
    EXPECT_PRED2(same, std::bit_cast<float>(result), decode(code));
  for (const auto [input, result] : llvm::zip(floats, apply(GetParam().narrow, floats))) {
    const llvm::APFloat value(std::bit_cast<float>(input));
    EXPECT_PRED2(same, decode(result),
                 decode(converted(value, semantics).bitcastToAPInt().getZExtValue()))
        << value.convertToFloat();
  }
}

constexpr const char* toFp8 = "v_cvt_pk_fp8_f32 v2, v4, v4";
constexpr const char* toBf8 = "v_cvt_pk_bf8_f32 v2, v4, v4";
using llvm::APFloat;
// clang-format off
INSTANTIATE_TEST_SUITE_P(Formats, SmallFloats, testing::Values(
    SmallFormat{"gfx950", APFloat::Float8E4M3FN(), "v_cvt_f32_fp8 v2, v4", toFp8},
    SmallFormat{"gfx950", APFloat::Float8E5M2(), "v_cvt_f32_bf8 v2, v4", toBf8},
    SmallFormat{"gfx942", APFloat::Float8E4M3FNUZ(), "v_cvt_f32_fp8 v2, v4", toFp8},
    SmallFormat{"gfx942", APFloat::Float8E5M2FNUZ(), "v_cvt_f32_bf8 v2, v4", toBf8},
    SmallFormat{"gfx950", APFloat::Float4E2M1FN(), "v_cvt_scalef32_pk_f32_fp4 v[2:3], v4, 1.0", "v_cvt_scalef32_pk_fp4_f32 v2, v4, v4, 1.0"},
    SmallFormat{"gfx950", APFloat::Float6E2M3FN(), "v_cvt_scalef32_pk32_f32_fp6 v[16:47], v[4:9], 1.0 | v_mov_b32 v2, v16",
                "v_cvt_scalef32_2xpk16_fp6_f32 v[32:37], v[4:19], v[4:19], 1.0 | v_mov_b32 v2, v32"},
    SmallFormat{"gfx950", APFloat::Float6E3M2FN(), "v_cvt_scalef32_pk32_f32_bf6 v[16:47], v[4:9], 1.0 | v_mov_b32 v2, v16",
                "v_cvt_scalef32_2xpk16_bf6_f32 v[32:37], v[4:19], v[4:19], 1.0 | v_mov_b32 v2, v32"}));
// clang-format on

/// The bits of numbers on both sides of where a division stops being ordinary, and of special ones.
std::vector<uint64_t> divisionOperands(const llvm::fltSemantics& format, int largestOrdinary) {
  using llvm::APFloat;
  std::vector numbers{APFloat::getZero(format), APFloat::getZero(format, /*Negative=*/true),
                      APFloat::getInf(format), APFloat::getNaN(format),
                      APFloat::getSmallest(format)};
  for (const int exponent : {0, largestOrdinary, largestOrdinary + 1, largestOrdinary + 3})
    for (const char* significand : {"1", "-1.75"})
      for (const int scale : {exponent, -exponent - 1})
        numbers.push_back(scalbn(APFloat(format, significand), scale, APFloat::rmTowardZero));
  std::vector<uint64_t> all(numbers.size());
  std::ranges::transform(numbers, all.begin(), [](const APFloat& number) {
    return number.bitcastToAPInt().getZExtValue();
  });
  return all;
}

// Some instructions take a shortcut unless one of the wave's lanes is a special case.
TEST_F(Arithmetic, ALaneComputesTheSameAloneAsBesideSpecialCases) {
  const auto halves = divisionOperands(APFloat::IEEEhalf(), 12);
  const auto singles = divisionOperands(APFloat::IEEEsingle(), 46);
  const auto doubles = divisionOperands(APFloat::IEEEdouble(), 382);
  const std::vector<uint64_t> selectors{0x03020100, 0x0c070c04, 0x0c0c0c0c, 0x05010400, 0x0d010203,
                                        0x01080203, 0x0102ff03, 0x1c010203, 0x8fa1b2c3, 0x0102030b};
  const std::string mixVcc = "s_and_b64 vcc, exec, 0x55555555 |";
  std::minstd_rand random(1); // NOLINT(bugprone-random-generator-seed)
  for (const auto& [code, values] :
       {std::pair<std::string, const std::vector<uint64_t>*>{"v_div_fixup_f16 v10, v4, v6, v8",
                                                             &halves},
        {"v_div_fixup_f32 v10, v4, v6, v8", &singles},
        {"v_div_fixup_f64 v[10:11], v[4:5], v[6:7], v[8:9]", &doubles},
        {"v_div_scale_f32 v10, vcc, v6, v6, v8", &singles},
        {"v_div_scale_f32 v10, vcc, v8, v6, v8", &singles},
        {"v_div_scale_f64 v[10:11], vcc, v[8:9], v[6:7], v[8:9]", &doubles},
        {mixVcc + "v_div_fmas_f32 v10, v4, v6, v8", &singles},
        {mixVcc + "v_div_fmas_f64 v[10:11], v[4:5], v[6:7], v[8:9]", &doubles},
        {"v_perm_b32 v10, v4, v6, v8", &selectors}})
    for (unsigned round = 0; round < 16; ++round) {
      for (size_t operand = 0; operand < 3 * 64; ++operand) {
        const uint64_t value = (*values)[random() % values->size()];
        std::memcpy(&data[2 * operand], &value, sizeof(value));
      }
      const std::string load = "v_lshlrev_b32 v3, 3, v0 | global_load_dwordx2 v[4:5], v3, s[4:5] |"
                               "global_load_dwordx2 v[6:7], v3, s[4:5] offset:512 |"
                               "global_load_dwordx2 v[8:9], v3, s[4:5] offset:1024 | s_waitcnt 0 |";
      const std::string fold =
          "s_mov_b64 vcc, 0 |" + code + "| v_addc_co_u32 v2, vcc, v10, v11, vcc |";
      const std::string laneByLane = fmt::format(
          "s_mov_b64 exec, 1 | next: {} s_lshl_b64 exec, exec, 1 | s_cbranch_execnz next", fold);
      EXPECT_EQ(lanesAfter(load + laneByLane), lanesAfter(load + fold)) << code;
    }
}

TEST_F(Arithmetic, Gfx90aCodeRuns) {
  const Lanes lanes = lanesAfter("v_mov_b32 v4, 2.0 | v_mov_b32 v5, 1.0 | v_mac_f32 v5, v4, v4 |"
                                 "v_mfma_f32_16x16x4f32 v[8:11], v4, v5, 1.0 | v_mov_b32 v2, v11",
                                 {.processor = "gfx90a"});
  EXPECT_EQ(lanes[63], bits(41));
}

} // namespace
} // namespace ldsrace::sim
