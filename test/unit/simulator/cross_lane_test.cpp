#include "test/unit/simulator/kernel_test.h"

#include <fmt/format.h>

namespace ldsrace::sim {
namespace {

using CrossLane = KernelTest;
using Lane = uint32_t;

std::string dpp(const char* control) {
  return fmt::format("v_mov_b32 v2, 99 | v_mov_b32_dpp v2, v0 {}", control);
}

// clang-format off
TEST_F(CrossLane, DppPatterns) {
  expectLanes(dpp("quad_perm:[1,0,3,3]"), [](Lane l) { return l % 4 < 2 ? l ^ 1 : l | 3; });
  expectLanes(dpp("row_shl:3"), [](Lane l) { return l % 16 < 13 ? l + 3 : 99; });
  expectLanes(dpp("row_shr:2 bound_ctrl:1"), [](Lane l) { return l % 16 >= 2 ? l - 2 : 0; });
  expectLanes(dpp("row_ror:1"), [](Lane l) { return l % 16 == 0 ? l + 15 : l - 1; });
  expectLanes(dpp("wave_shr:1"), [](Lane l) { return l == 0 ? 99 : l - 1; });
  expectLanes(dpp("wave_rol:1"), [](Lane l) { return (l + 1) % 64; });
  expectLanes(dpp("row_half_mirror"), [](Lane l) { return l / 8 * 8 + 7 - l % 8; });
  expectLanes(dpp("row_bcast:15 row_mask:0xa"), [](Lane l) { return l & 16 ? l / 16 * 16 - 1 : 99; });
  expectLanes(dpp("row_bcast:31 row_mask:0xc"), [](Lane l) { return l >= 32 ? 31 : 99; });
  expectLanes(dpp("row_newbcast:5 bank_mask:0x1"), [](Lane l) { return l % 16 < 4 ? l / 16 * 16 + 5 : 99; });
}

TEST_F(CrossLane, InactiveLanesAreNoSource) {
  const std::string allButLane1 = "v_add_u32 v3, 100, v0 | v_mov_b32 v2, 99 | s_bitset0_b64 exec, 1 |";
  expectLanes(allButLane1 + "v_mov_b32_dpp v2, v3 quad_perm:[1,1,1,1]", [](Lane l) { return l < 4 ? 99 : 101 + l / 4 * 4; });
  expectLanes(allButLane1 + "v_mov_b32 v4, 4 | ds_bpermute_b32 v2, v4, v3", [](Lane l) { return l == 1 ? 99 : 0; });
  expectLanes(allButLane1 + "v_cmp_eq_u32 vcc, v0, v0 | v_mov_b32 v2, vcc_lo", [](Lane l) { return l == 1 ? 99 : ~2U; });
}

TEST_F(CrossLane, Permutes) {
  expectLanes("v_mul_u32_u24 v3, 7, v1 | ds_bpermute_b32 v2, v3, v0 offset:4", [](Lane l) { return (7 * l + 1) % 64; });
  expectLanes("ds_permute_b32 v2, v1, v0 offset:8", [](Lane l) { return (l + 62) % 64; });
  expectLanes("ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,16)", [](Lane l) { return l ^ 16; });
  expectLanes("ds_swizzle_b32 v2, v0 offset:swizzle(BROADCAST,8,3)", [](Lane l) { return l / 8 * 8 + 3; });
  expectLanes("ds_swizzle_b32 v2, v0 offset:swizzle(QUAD_PERM,3,2,1,0)", [](Lane l) { return l ^ 3; });
  expectLanes("ds_swizzle_b32 v2, v0 offset:swizzle(ROTATE,0,1)", [](Lane l) { return l / 32 * 32 + (l + 1) % 32; });
}

TEST_F(CrossLane, SwapsAndSingleLanes) {
  const std::string two = "v_mov_b32 v2, v0 | v_add_u32 v3, 100, v0 |";
  expectLanes(two + "v_permlane32_swap_b32 v2, v3", [](Lane l) { return l < 32 ? l : 100 + l - 32; });
  expectLanes(two + "v_permlane16_swap_b32 v3, v2", [](Lane l) { return l & 16 ? l : 100 + l + 16; });
  expectLanes(two + "v_swap_b32 v3, v2", [](Lane l) { return 100 + l; });
  expectLanes(two + "s_mov_b64 exec, 0 | v_readlane_b32 s20, v3, 7 | v_writelane_b32 v2, s20, 40", [](Lane l) { return l == 40 ? 107 : l; });
  expectValue("v_cmpx_lt_u32 vcc, 40, v0 | v_readfirstlane_b32 s20, v0 | s_mov_b64 exec, -1 | v_mov_b32 v2, s20", 41);
  expectLanes("v_mbcnt_lo_u32_b32 v2, 5, 0 | v_mbcnt_hi_u32_b32 v2, 1, v2", [](Lane l) { return (l > 0) + (l > 2) + (l > 32); });
}
// clang-format on

// Each group of 16 lanes reads a matrix with 16 columns from consecutive addresses.
TEST_F(CrossLane, TransposedReadsGiveEachLaneAColumn) {
  for (uint32_t& word : data)
    word = word * word * 2654435761U;
  for (const unsigned width : {16, 8, 4})
    for (const unsigned dword : {0, 1})
      expectLanes(
          fmt::format(
              "v_lshlrev_b32 v3, 3, v0 | global_load_dwordx2 v[4:5], v3, s[4:5] | s_waitcnt 0 |"
              "ds_write_b64 v3, v[4:5] | ds_read_b64_tr_b{} v[6:7], v3 | s_waitcnt 0 | v_mov_b32 "
              "v2, v{}",
              width, 6 + dword),
          [&](Lane lane) {
            uint32_t column = 0;
            for (unsigned shift = 0; shift < 32; shift += width) {
              const unsigned bit = lane / 16 * 1024 + (32 * dword + shift) * 16 + lane % 16 * width;
              column |= (data[bit / 32] >> bit % 32 & ((1U << width) - 1)) << shift;
            }
            return column;
          });
}

TEST_F(CrossLane, SixBitTransposedReadTakesRowsInRunsOfFourLanes) {
  // Each lane's first element is its number, and lanes 0, 16, 32 and 48 collect those.
  const Lanes lanes =
      lanesAfter("v_lshlrev_b32 v3, 4, v0 | ds_write_b32 v3, v0 | ds_read_b96_tr_b6 v[2:4], v3");
  EXPECT_EQ(lanes[16], 4U | 5 << 6 | 6 << 12 | 7 << 18 | 12 << 24 | 1 << 30);
  EXPECT_EQ(lanes[17], 0U);
}

} // namespace
} // namespace ldsrace::sim
