// Runs a few lines of assembly as a kernel. They start with:
//   s2      the workgroup's number        v0  the thread's number
//   s[4:5]  the address of `data`         v1  four times that
//   s[8:11] a buffer resource for `data`, whose size in bytes is s10
#pragma once

#include "simulator/launch.h"

#include <gtest/gtest.h>

#include <span>

namespace ldsrace::sim {

using Lanes = std::array<uint32_t, 64>;

struct KernelShape {
  uint32_t workgroups = 1;
  uint32_t threads = 64;
  uint32_t ldsBytes = 1280;
  const char* processor = "gfx950";
  Observation observation;
};

class KernelTest : public testing::Test {
protected:
  static constexpr size_t dataWords = 4096;

  /// Statements are separated by `|` as well as by new lines.
  LaunchResult run(const std::string& code, const KernelShape& shape = {});
  /// The message of the fault that `code` must cause.
  std::string faultOf(const std::string& code, Fault::Kind kind, const KernelShape& shape = {});

  /// What v2 holds at the end. It is the same with either vector unit, and with late loads.
  Lanes lanesAfter(const std::string& code, const KernelShape& shape = {});
  void expectLanes(const std::string& code, const std::function<uint32_t(uint32_t lane)>& expected);
  void expectValue(const std::string& code, uint32_t expected);

  AddressSpace memory;
  /// Word n starts as 1000 + n.
  std::span<uint32_t> data = allocateData();
  Options options;

private:
  std::span<uint32_t> allocateData();
};

} // namespace ldsrace::sim
