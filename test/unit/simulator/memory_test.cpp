#include "test/unit/simulator/kernel_test.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <cstring>

namespace ldsrace::sim {
namespace {

using Memory = KernelTest;
using Lane = uint32_t;
using testing::HasSubstr;

constexpr uint32_t leftover = 0x2b2b2b2b;

// One address for all, consecutive ones, scattered ones and few lanes each have their own path.
TEST_F(Memory, EverySizeAndPatternIsLoadedAndStored) {
  for (uint32_t& word : data)
    word *= 2654435761U;
  const std::vector<uint32_t> original(data.begin(), data.end());
  constexpr unsigned copyAt = 8192;
  for (const auto& [bytes, load, store] : {std::tuple{1, "ubyte v4", "byte v3, v4"},
                                           {2, "ushort v4", "short v3, v4"},
                                           {4, "dword v4", "dword v3, v4"},
                                           {8, "dwordx2 v[4:5]", "dwordx2 v3, v[4:5]"},
                                           {12, "dwordx3 v[4:6]", "dwordx3 v3, v[4:6]"},
                                           {16, "dwordx4 v[4:7]", "dwordx4 v3, v[4:7]"}})
    for (const unsigned stride : {0, bytes, 3 * bytes + 1})
      for (const uint64_t exec : {~0ULL, 0xffff00000000f0f1ULL, 0x8421ffff0ff01234ULL}) {
        options.allowAvx512 = !options.allowAvx512;
        std::ranges::copy(original, data.begin());
        const std::string code =
            fmt::format("s_mov_b32 exec_lo, {} | s_mov_b32 exec_hi, {} | v_mul_u32_u24 v3, {}, v0 "
                        "| global_load_{}, v3, s[4:5] offset:16 |"
                        "v_add_u32 v3, {}, v3 | s_waitcnt 0 | global_store_{}, s[4:5] offset:-16",
                        exec & UINT32_MAX, exec >> 32, stride, load, copyAt + 16, store);
        ASSERT_FALSE(run(code).fault);

        std::vector<uint32_t> expected = original;
        auto* start = reinterpret_cast<char*>(expected.data());
        for (Lane lane = 0; lane < 64; ++lane)
          if (exec >> lane & 1)
            std::copy_n(start + 16 + lane * stride, bytes, start + copyAt + lane * stride);
        EXPECT_TRUE(std::ranges::equal(data, expected)) << code;
      }
}

// Each 16 lanes have a start of their own. The last case of each size ends beyond the range.
TEST_F(Memory, LdsReadsWithOneStride) {
  constexpr unsigned ldsBytes = 1280;
  for (uint32_t& word : data)
    word *= 2654435761U;
  std::string fill;
  for (unsigned offset = 0; offset < ldsBytes; offset += 256)
    fill += fmt::format("global_load_dword v2, v1, s[4:5] offset:{0} | s_waitcnt 0 | ds_write_b32 "
                        "v1, v2 offset:{0} |",
                        offset);
  for (const auto& [bytes, read, lastRow] : {std::tuple{1U, "u8 v4", 0U},
                                             {2, "u16 v4", 0},
                                             {4, "b32 v4", 0},
                                             {8, "b64 v[4:5]", 1},
                                             {12, "b96 v[4:6]", 2},
                                             {16, "b128 v[4:7]", 3}})
    for (const unsigned stride : {0U, bytes})
      for (const unsigned beyond : {0, 1}) {
        const unsigned offset = ldsBytes + beyond - 3 * 272 - 15 * stride - bytes;
        expectLanes(fill + fmt::format("v_and_b32 v3, 15, v0 | v_lshrrev_b32 v4, 4, v0 | v_xor_b32 "
                                       "v4, 1, v4 | v_mul_u32_u24 v4, 272, v4 |"
                                       "v_mad_u32_u24 v4, v3, {}, v4 | ds_read_{}, v4 offset:{} | "
                                       "s_waitcnt 0 | v_mov_b32 v2, v{}",
                                       stride, read, offset, 4 + lastRow),
                    [&](Lane lane) {
                      const unsigned address = offset + (lane / 16 ^ 1) * 272 + lane % 16 * stride;
                      uint32_t value = 0;
                      if (address + bytes <= ldsBytes)
                        std::memcpy(&value,
                                    reinterpret_cast<char*>(data.data()) + address + 4 * lastRow,
                                    std::min(bytes, 4U));
                      return value;
                    });
      }
}

// clang-format off
TEST_F(Memory, OfLanesThatWriteOneAddressTheHighestWins) {
  for (const uint64_t exec : {0x1234ffff5678ULL, 0xffff12345678ULL, 0x12345678ffffULL})
    expectValue(fmt::format("v_mov_b32 v3, 0 | s_mov_b32 exec_lo, {} | s_mov_b32 exec_hi, {} | ds_write_b32 v3, v0 | s_mov_b64 exec, -1 | ds_read_b32 v2, v3", exec & UINT32_MAX, exec >> 32), std::bit_width(exec) - 1);
}

TEST_F(Memory, NarrowLoadsExtend) {
  data[0] = 0x8281;
  const std::string start = "v_mov_b32 v2, -1 | v_mov_b32 v3, 0 |";
  expectValue(start + "global_load_sbyte v2, v3, s[4:5]", 0xffffff81);
  expectValue(start + "global_load_sbyte_d16 v2, v3, s[4:5]", 0xff81);
  expectValue(start + "global_load_short_d16_hi v2, v3, s[4:5]", 0x82810000);
  expectValue(start + "v_mov_b32 v4, 0x12f45678 | ds_write_b8_d16_hi v3, v4 | ds_read_i8 v2, v3", 0xfffffff4);
}

TEST_F(Memory, LdsOutOfRangeReadsZeroAndDropsWrites) {
  const std::string write = "v_add_u32 v3, 1, v0 | ds_write_b32 v1, v3 offset:1200 |";
  auto firstTwenty = [](Lane l) { return l < 20 ? l + 1 : 0; };
  expectLanes(write + "ds_read_b32 v2, v1 offset:1200", firstTwenty);
  expectLanes(write + "v_add_u32 v4, 1000, v1 | ds_read2_b32 v[2:3], v4 offset0:50 offset1:0", firstTwenty);
  expectLanes(write + "ds_add_rtn_u32 v2, v1, v0 offset:1200", firstTwenty);
  expectLanes(write + "s_mov_b64 s[20:21], src_shared_base | v_mov_b32 v4, v1 | v_mov_b32 v5, s21 | flat_load_dword v2, v[4:5] offset:1200", firstTwenty);
  expectValue("ds_read_b32 v2, v1", leftover);
}

TEST_F(Memory, LdsAddressForms) {
  expectLanes("ds_write2st64_b32 v1, v1, v0 offset0:1 offset1:2 | ds_read_b32 v2, v1 offset:512", [](Lane l) { return l; });
  expectLanes("s_mov_b32 m0, 64 | ds_write_addtid_b32 v0 offset:4 | ds_read_b32 v2, v1 offset:68", [](Lane l) { return l; });
  expectLanes("ds_write_b32 v1, v0 | ds_wrxchg2st64_rtn_b32 v[2:3], v1, v1, v1 offset1:1", [](Lane l) { return l; });
  expectValue("s_mov_b32 m0, 8 | ds_append v3 | ds_consume v2 | s_waitcnt 0 | v_sub_u32 v2, v2, v3", 64);
  expectValue("v_mov_b32 v3, 0 | ds_write_b32 v3, v0 | ds_read_b32 v2, v3", 63);
}

TEST_F(Memory, AtomicsOfAWaveTakeTurns) {
  const std::string start = "v_mov_b32 v3, 0 | v_mov_b32 v6, 2 | v_add_u32 v4, 1001, v0 | v_add_u32 v5, 1000, v0 |";
  expectLanes(start + "global_atomic_add v2, v3, v6, s[4:5] sc0", [](Lane l) { return 1000 + 2 * l; });
  expectLanes(start + "global_atomic_cmpswap v2, v3, v[4:5], s[4:5] sc0", [](Lane l) { return 1000 + l; });
  expectLanes(start + "global_atomic_dec v2, v3, v6, s[4:5] sc0", [](Lane l) { return l == 0 ? 1000 : 2 - (l - 1) % 3; });
  expectLanes(start + "v_mov_b32 v7, 1000 | ds_write_b32 v3, v7 | ds_cmpst_rtn_b32 v2, v3, v5, v4", [](Lane l) { return 1000 + l; });
  expectLanes(start + "ds_write_b32 v3, v3 | ds_inc_rtn_u32 v2, v3, v6", [](Lane l) { return l % 3; });
  expectValue(start + "ds_write_b32 v3, v3 | v_mov_b32 v7, 0x40003f80 | ds_pk_add_bf16 v3, v7 | ds_read_b32 v2, v3", 0x43004280);
  expectValue("s_mov_b32 s20, 5 | s_atomic_add s20, s[4:5], 4 glc | s_load_dword s21, s[4:5], 4 | s_waitcnt 0 | s_add_u32 s20, s20, s21 | v_mov_b32 v2, s20", 2007);
}

TEST_F(Memory, BufferRangeIsCheckedForEachDword) {
  const std::string forty = "s_mov_b32 s10, 40 |";
  expectLanes(forty + "buffer_load_dword v2, v1, s[8:11], 8 offen offset:4", [](Lane l) { return l < 7 ? 1003 + l : 0; });
  expectLanes(forty + "buffer_load_dwordx4 v[4:7], v1, s[8:11], 0 offen | s_waitcnt 0 | v_mov_b32 v2, v5", [](Lane l) { return l < 9 ? 1001 + l : 0; });
  expectLanes(forty + "v_mov_b64 v[4:5], 0 | buffer_store_dwordx2 v[4:5], v1, s[8:11], 0 offen | global_load_dword v2, v1, s[4:5]", [](Lane l) { return l < 10 ? 0 : 1000 + l; });
  expectLanes(forty + "v_mov_b32 v2, 1 | buffer_atomic_add v2, v1, s[8:11], 0 offen sc0", [](Lane l) { return l < 10 ? 1000 + l : 0; });
  expectLanes(forty + "s_or_b32 s9, s9, 0x80000 | buffer_load_dword v2, v0, s[8:11], 0 idxen offset:4", [](Lane l) { return l < 40 ? 1001 + 2 * l : 0; });
  expectLanes(forty + "s_or_b32 s9, s9, 0x80000 | s_mov_b32 s11, 0x800000 | buffer_load_dword v2, off, s[8:11], 0", [](Lane l) { return 1000 + 2 * l; });
  expectValue(forty + "s_buffer_load_dwordx2 s[20:21], s[8:11], 36 | s_waitcnt 0 | s_add_u32 s20, s20, s21 | v_mov_b32 v2, s20", 1009);
}

TEST_F(Memory, LoadsToLds) {
  const std::string readBack = "| s_waitcnt vmcnt(0) | ds_read_b32 v2, v1 offset:24";
  expectLanes("s_mov_b32 m0, 16 | global_load_lds_dword v1, s[4:5] offset:8" + readBack, [](Lane l) { return 1002 + l; });
  expectLanes("s_mov_b32 m0, 24 | global_load_lds_dwordx4 v1, s[4:5]" + readBack, [](Lane l) { return 1000 + l / 4 + l % 4; });
  expectLanes("s_mov_b32 m0, 24 | global_load_lds_dwordx3 v1, s[4:5]" + readBack, [](Lane l) { return l % 4 == 3 ? leftover : 1000 + l / 4 + l % 4; });
  expectLanes("s_mov_b32 m0, 24 | s_mov_b32 s10, 8 | buffer_load_ubyte v1, s[8:11], 0 offen lds" + readBack, [](Lane l) { return l < 2 ? (1000 + l) % 256 : 0; });
}

TEST_F(Memory, EachLaneHasItsOwnScratch) {
  const std::string fill = "v_mov_b32 v4, v0 | v_lshlrev_b32 v5, 8, v0 | scratch_store_dwordx2 off, v[4:5], off offset:8 |";
  expectLanes(fill + "v_and_b32 v3, 4, v1 | s_mov_b32 s20, 8 | scratch_load_dword v2, v3, s20", [](Lane l) { return l & 1 ? l << 8 : l; });
  expectLanes(fill + "scratch_load_dword v2, off, off offset:10", [](Lane l) { return l << 24; });
  expectLanes(fill + "scratch_store_byte off, v0, off offset:14 | scratch_load_ushort v2, off, off offset:13", [](Lane l) { return l * 0x101; });
}

TEST_F(Memory, OneFlatLoadReachesAllThreeSpaces) {
  expectLanes(R"(v_add_u32 v3, 100, v0 | ds_write_b32 v1, v3 | scratch_store_dword off, v0, off offset:4
                 s_mov_b64 s[20:21], src_shared_base | s_mov_b64 s[22:23], src_private_base
                 v_mov_b32 v4, v1 | v_mov_b32 v5, 0 | v_lshl_add_u64 v[4:5], v[4:5], 0, s[4:5]
                 v_cmpx_gt_u32 vcc, 40, v0 | v_mov_b32 v4, v1 | v_mov_b32 v5, s21
                 v_cmpx_gt_u32 vcc, 10, v0 | v_mov_b32 v4, 4 | v_mov_b32 v5, s23
                 s_mov_b64 exec, -1 | flat_load_dword v2, v[4:5])",
              [](Lane l) { return l < 10 ? l : l < 40 ? 100 + l : 1000 + l; });
}
// clang-format on

TEST_F(Memory, BadAddressesAreNamed) {
  auto fault = [&](const char* code) { return faultOf(code, Fault::Kind::BadAddress); };
  EXPECT_EQ(
      fault("v_mov_b64 v[2:3], 16 | global_store_dword v[2:3], v0, off"),
      "kernel test: bad address: write of 4 bytes at 0x10 at .text+0x28 (test.s:13:0), wave 0 "
      "of workgroup (0,0,0)");
  // Only the last lane is beyond the end.
  EXPECT_THAT(fault("v_add_u32 v3, 16132, v1 | global_load_dword v2, v3, s[4:5]"),
              HasSubstr(fmt::format("read of 4 bytes at {}", fmt::ptr(data.data() + dataWords))));
  EXPECT_THAT(fault("s_add_u32 s5, s5, 0x10000 | s_load_dword s20, s[4:5], 0"),
              HasSubstr("read of 4 bytes"));
  EXPECT_THAT(fault("global_atomic_add v1, v0, s[4:5] offset:2"), HasSubstr("misaligned"));
  EXPECT_THAT(fault("scratch_store_dword v1, v0, off"),
              HasSubstr("offset 64 of a thread's 64 bytes"));
  EXPECT_THAT(fault("s_setpc_b64 s[20:21]"), HasSubstr("jump to 0x2b2b2b2b2b2b2b2b"));
}

TEST_F(Memory, AddressesBeyondFourGigabytesOfOneAllocation) {
  constexpr size_t gigabyte = size_t{1} << 30;
  auto* large = static_cast<uint32_t*>(memory.allocate(8 * gigabyte));
  ASSERT_NE(large, nullptr);
  for (Lane lane = 0; lane < 64; ++lane)
    large[lane * gigabyte / 32] = lane;
  std::memcpy(data.data(), static_cast<void*>(&large), sizeof(uint64_t));
  expectLanes("s_load_dwordx2 s[20:21], s[4:5], 0 | v_mov_b32 v3, 0x8000000 | s_waitcnt 0 |"
              "v_mad_u64_u32 v[4:5], vcc, v0, v3, s[20:21] | global_load_dword v2, v[4:5], off",
              [](Lane lane) { return lane; });
}

TEST(AddressSpaceTest, FindsFreesAndZeroes) {
  AddressSpace memory;
  constexpr size_t size = 1 << 20;
  const std::span bytes(static_cast<uint8_t*>(memory.allocate(size)), size);
  const auto address = reinterpret_cast<uint64_t>(bytes.data());
  EXPECT_EQ(memory.find(address + size - 1)->begin, address);
  EXPECT_FALSE(memory.find(address + size));
  EXPECT_FALSE(memory.addHostRange(&bytes[8], 8));

  memory.fill(bytes.data(), 1, size);
  memory.fill(&bytes[3], 0, size - 8);
  EXPECT_EQ(std::ranges::count(bytes, 1), 8);
  EXPECT_EQ(bytes[2] + bytes[size - 5], 2);

  EXPECT_FALSE(memory.free(&bytes[1]));
  EXPECT_TRUE(memory.free(bytes.data()));
  EXPECT_FALSE(memory.find(address));
}

class LateLoads : public KernelTest {
protected:
  /// Whether the first load's result, 1000, is in v2 after the others and the wait.
  bool arrives(const std::string& first, const std::string& others, const std::string& wait) {
    options.lateLoads = true;
    data[0] = 1000;
    EXPECT_FALSE(run(fmt::format("v_mov_b32 v3, 0 | v_mov_b32 v4, 1000 | ds_write_b32 v3, v4 | "
                                 "v_mov_b64 v[6:7], s[4:5] |"
                                 "s_waitcnt 0 | {} | {} | {} | global_store_dword v3, v2, s[4:5]",
                                 first, others, wait))
                     .fault);
    return data[0] == 1000;
  }

  const std::string global = "global_load_dword v2, v3, s[4:5]";
  const std::string lds = "ds_read_b32 v2, v3";
};

TEST_F(LateLoads, ArriveInOrderAtTheWaitThatCoversThem) {
  const std::string store = "global_store_dword v3, v4, s[4:5] offset:4";
  EXPECT_FALSE(arrives(global, "", "s_waitcnt lgkmcnt(0) | s_barrier"));
  EXPECT_TRUE(arrives(global, store, "s_waitcnt vmcnt(1)"));
  EXPECT_FALSE(arrives(global, store, "s_waitcnt vmcnt(2)"));
  EXPECT_FALSE(arrives(lds, "", "s_waitcnt vmcnt(0)"));
  EXPECT_TRUE(arrives(lds, "ds_swizzle_b32 v5, v0", "s_waitcnt lgkmcnt(1)"));
  EXPECT_FALSE(arrives("flat_load_dword v2, v[6:7]", "", "s_waitcnt lgkmcnt(0)"));
}

TEST_F(LateLoads, ScalarLoadsNeedZeroAndAgeNothing) {
  const std::string scalar = "s_load_dword s20, s[4:5], 0";
  EXPECT_FALSE(arrives(scalar, "ds_read_b32 v5, v3", "s_waitcnt lgkmcnt(1) | v_mov_b32 v2, s20"));
  EXPECT_TRUE(arrives(scalar, "", "s_waitcnt lgkmcnt(0) | v_mov_b32 v2, s20"));
  EXPECT_FALSE(arrives(lds, scalar, "s_waitcnt lgkmcnt(1)"));
}

TEST_F(LateLoads, AFullCounterRetiresTheOldest) {
  EXPECT_FALSE(arrives(lds, ".rept 14 | ds_read_b32 v5, v3 | .endr", ""));
  EXPECT_TRUE(arrives(lds, ".rept 15 | ds_read_b32 v5, v3 | .endr", ""));
}

TEST_F(LateLoads, ALoadToLdsNeedsItsOwnWait) {
  const std::string toLds = "s_mov_b32 m0, 512 | global_load_lds_dword v3, s[4:5]";
  const std::string readBack = "ds_read_b32 v2, v3 offset:512 | s_waitcnt 0";
  EXPECT_FALSE(arrives(toLds, "s_barrier", readBack));
  EXPECT_TRUE(arrives(toLds, "s_waitcnt vmcnt(0)", readBack));
}

} // namespace
} // namespace ldsrace::sim
