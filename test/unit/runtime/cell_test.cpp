#include "runtime/layout.h"

#include <gtest/gtest.h>

namespace ldsrace::runtime {
namespace {

using enum AccessKind;

Cell cell(AccessKind kind, uint32_t wave = 0, uint32_t bytes = 15, uint32_t site = 1) {
  return Cell(site, kind, wave, 0, 1).withBytes(bytes);
}

TEST(Cell, KeepsTheLargestValueOfEachField) {
  uint32_t site = (1U << siteBits) - 1, time = (1U << timeBits) - 1;
  Cell full(Cell(site, LoadToLds, 15, 63, time).withBytes(9).bits());
  EXPECT_EQ(
      std::tuple(full.site(), full.kind(), full.wave(), full.lane(), full.time(), full.bytes()),
      std::tuple(site, LoadToLds, 15U, 63U, time, 9U));
}

TEST(Cell, ConflictsNeedAWriteAndAPlainAccess) {
  constexpr AccessKind kinds[] = {Read, Write, AtomicRead, AtomicWrite, LoadToLds};
  constexpr const char* expected[] = {".x.xx", "xxxxx", ".x..x", "xx..x", "xxxxx"};
  for (int row = 0; row < 5; ++row)
    for (int column = 0; column < 5; ++column)
      EXPECT_EQ(cell(kinds[row]).conflictsWith(cell(kinds[column])), expected[row][column] == 'x')
          << row << " " << column;
}

TEST(Cell, ConflictsNeedACommonByte) {
  EXPECT_FALSE(cell(Write, 0, 0b0011).conflictsWith(cell(Write, 1, 0b1100)));
  EXPECT_TRUE(cell(Write, 0, 0b0110).conflictsWith(cell(Write, 1, 0b1100)));
}

TEST(Cell, OnlyALoadToLdsCanBeOvertakenInItsWave) {
  EXPECT_TRUE(cell(Write).precedesInOwnWave(cell(LoadToLds)));
  EXPECT_TRUE(cell(LoadToLds).precedesInOwnWave(cell(LoadToLds)));
  EXPECT_FALSE(cell(LoadToLds).precedesInOwnWave(cell(Read)));
  EXPECT_FALSE(cell(Write, 1).precedesInOwnWave(cell(Write, 2)));
}

TEST(Cell, TwinsDifferOnlyInWhoAndWhen) {
  EXPECT_TRUE(cell(Read, 0).isTwinOf(Cell(1, Read, 9, 33, 77).withBytes(15)));
  EXPECT_FALSE(cell(Read).isTwinOf(cell(Write)));
  EXPECT_FALSE(cell(Read).isTwinOf(cell(Read, 0, 7)));
  EXPECT_FALSE(cell(Read).isTwinOf(cell(Read, 0, 15, 2)));
}

TEST(Layout, EachSizeIsInTheSmallestClassThatHoldsIt) {
  for (uint32_t bytes = 0; bytes <= 160 * 1024; ++bytes) {
    uint32_t smallest = 0;
    while (1024U << smallest < bytes)
      ++smallest;
    ASSERT_EQ(sizeClassOf(bytes), smallest);
  }
}

} // namespace
} // namespace ldsrace::runtime
