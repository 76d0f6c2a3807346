// rocPRIM's device algorithms give the right answers. They use DPP, permutes and LDS throughout, and
// their scans wait for other workgroups.
//
// RUN: %hipcc -std=c++20 -O2 -w %s -o %t && %on_simulator %t | FileCheck %s
// CHECK: 8 compared, 0 wrong
#include "Inputs/support.h"

#include <cstring>

#include <rocprim/device/device_histogram.hpp>
#include <rocprim/device/device_merge_sort.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/device/device_select.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

/// Calls an algorithm twice: to learn how much storage it needs, and to run it.
template <class Algorithm>
void run(Algorithm algorithm) {
  size_t bytes = 0;
  require(algorithm(nullptr, bytes));
  require(algorithm(sharedArray<char>(bytes).data(), bytes));
  finishKernels();
}

#define RUN(algorithm, ...) run([&](void* storage, size_t& bytes) { return rocprim::algorithm(storage, bytes, __VA_ARGS__); })

int main() {
  // Beyond a million keys the radix sort changes to its algorithm for large inputs.
  constexpr size_t manyKeys = 1'100'003;
  constexpr size_t count = 50'003;
  const auto keys = sharedArray<u32>(manyKeys);
  const auto output = sharedArray<u32>(manyKeys);
  const auto input = keys.first(count);
  std::ranges::generate(keys, std::mt19937());
  std::vector<u32> expected;
  Tally tally;
  auto check = [&](const char* name) {
    tally.expect(std::ranges::equal(output.first(expected.size()), expected), "%s", name);
    std::ranges::fill(output, 0);
  };

  RUN(radix_sort_keys, keys.data(), output.data(), manyKeys);
  expected.assign(keys.begin(), keys.end());
  std::ranges::sort(expected);
  check("large radix sort");

  RUN(radix_sort_keys, input.data(), output.data(), count);
  expected.assign(input.begin(), input.end());
  std::ranges::sort(expected);
  check("small radix sort");

  RUN(merge_sort, input.data(), output.data(), count, rocprim::greater<u32>());
  std::ranges::reverse(expected);
  check("merge sort");

  RUN(inclusive_scan, input.data(), output.data(), count, rocprim::plus<u32>());
  std::inclusive_scan(input.begin(), input.end(), expected.begin());
  check("scan");

  RUN(reduce, input.data(), output.data(), count, rocprim::plus<u32>());
  expected = {expected.back()};
  check("reduce");

  const auto selected = sharedArray<size_t>(1);
  auto isChosen = [](u32 key) { return key % 3 == 0; };
  RUN(select, input.data(), output.data(), selected.data(), count, isChosen);
  expected.clear();
  std::ranges::copy_if(input, std::back_inserter(expected), isChosen);
  tally.expect(selected[0] == expected.size(), "select kept %zu", selected[0]);
  check("select");

  const auto* samples = reinterpret_cast<const u8*>(input.data());
  RUN(histogram_even, samples, count, output.data(), 65, 0, 256);
  expected.assign(64, 0);
  for (size_t index = 0; index < count; ++index)
    ++expected[samples[index] / 4];
  check("histogram");
}
