// rocPRIM's device-wide algorithms give the answers of the standard library.
// RUN: %build_test -fpass-plugin=%ldsrace_plugin -gline-tables-only %s -o %t
// RUN: %run -- %t
#include "expect.h"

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

/// Enough for several workgroups of each algorithm, and a multiple of nothing.
constexpr size_t count = 20'011;
constexpr unsigned limit = 1 << 16;

struct IsOdd {
  __host__ __device__ bool operator()(unsigned value) const { return value % 2 == 1; }
};

template <typename Algorithm>
void run(Algorithm algorithm) {
  void* scratch = nullptr;
  size_t bytes = 0;
  OK(algorithm(scratch, bytes));
  OK(hipMalloc(&scratch, bytes));
  OK(algorithm(scratch, bytes));
  OK(hipFree(scratch));
}

int main() {
  unsigned* in = managed<unsigned>(count);
  unsigned* out = managed<unsigned>(count);
  std::generate_n(in, count, [random = std::mt19937(1)]() mutable { return random() % limit; });
  std::vector<unsigned> expected(in, in + count);
  auto isAsExpected = [&] { return std::equal(expected.begin(), expected.end(), out); };

  std::sort(expected.begin(), expected.end());
  run([&](void* scratch, size_t& bytes) {
    return rocprim::radix_sort_keys(scratch, bytes, in, out, count);
  });
  EXPECT(isAsExpected());

  std::reverse(expected.begin(), expected.end());
  run([&](void* scratch, size_t& bytes) {
    return rocprim::merge_sort(scratch, bytes, in, out, count, rocprim::greater<unsigned>());
  });
  EXPECT(isAsExpected());

  std::partial_sum(in, in + count, expected.begin());
  run([&](void* scratch, size_t& bytes) {
    return rocprim::inclusive_scan(scratch, bytes, in, out, count);
  });
  EXPECT(isAsExpected());

  run([&](void* scratch, size_t& bytes) {
    return rocprim::reduce(scratch, bytes, in, out, count);
  });
  EXPECT(out[0] == expected.back());

  expected.clear();
  std::copy_if(in, in + count, std::back_inserter(expected), IsOdd());
  size_t* selected = managed<size_t>();
  run([&](void* scratch, size_t& bytes) {
    return rocprim::select(scratch, bytes, in, out, selected, count, IsOdd());
  });
  EXPECT(*selected == expected.size() && isAsExpected());

  constexpr unsigned bins = 64;
  expected.assign(bins, 0);
  std::for_each_n(in, count, [&](unsigned value) { ++expected[value / (limit / bins)]; });
  run([&](void* scratch, size_t& bytes) {
    return rocprim::histogram_even(scratch, bytes, in, count, out, bins + 1, 0u, limit);
  });
  EXPECT(isAsExpected());
}
