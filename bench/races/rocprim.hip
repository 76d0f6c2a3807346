// rocprim sort|scan|select: runs one of rocPRIM's device algorithms on 2^21 words, and checks it.
#include "../../fixtures/require.h"

#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocprim/device/device_select.hpp>

#include <algorithm>
#include <numeric>
#include <random>
#include <string>
#include <vector>

struct IsOdd {
  __host__ __device__ bool operator()(unsigned word) const { return word % 2 != 0; }
};

int main(int argc, char** argv) {
  constexpr size_t count = 1 << 21, bytes = count * sizeof(unsigned);
  std::string algorithm = argc > 1 ? argv[1] : "sort";
  std::vector<unsigned> words(count), result(count);
  std::generate(words.begin(), words.end(), std::mt19937(argc));
  unsigned *in = nullptr, *out = nullptr;
  REQUIRE(hipMalloc(&in, bytes));
  REQUIRE(hipMalloc(&out, bytes + sizeof *out));
  REQUIRE(hipMemcpy(in, words.data(), bytes, hipMemcpyHostToDevice));

  size_t storageBytes = 0;
  void* storage = nullptr;
  auto call = [&] {
    if (algorithm == "sort")
      return rocprim::radix_sort_keys(storage, storageBytes, in, out, count);
    if (algorithm == "scan")
      return rocprim::inclusive_scan(storage, storageBytes, in, out, count,
                                     rocprim::plus<unsigned>());
    return rocprim::select(storage, storageBytes, in, out, out + count, count, IsOdd());
  };
  REQUIRE(call());
  REQUIRE(hipMalloc(&storage, storageBytes));
  REQUIRE(call());
  REQUIRE(hipMemcpy(result.data(), out, bytes, hipMemcpyDeviceToHost));

  if (algorithm == "sort")
    std::sort(words.begin(), words.end());
  else if (algorithm == "scan")
    std::partial_sum(words.begin(), words.end(), words.begin());
  else
    words.erase(std::stable_partition(words.begin(), words.end(), IsOdd()), words.end());
  return std::equal(words.begin(), words.end(), result.begin()) ? 0 : 1;
}
