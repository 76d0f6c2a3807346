// RUN: %hipcc_ldsrace -O2 -std=c++17 %s -o %t
// RUN: %run -- %t
// RUN: exits 1 %run -- %t without-barrier 2>&1 | FileCheck %s
#include "Inputs/harness.h"

#include <rocprim/block/block_radix_sort.hpp>
#include <rocprim/block/block_reduce.hpp>
#include <rocprim/block/block_scan.hpp>

constexpr u32 threads = 256, items = 4;

/// Sorts a permutation, scans the sorted keys, and adds the sum of all keys.
template <bool HasBarrier>
__global__ void __launch_bounds__(threads) sortScanReduce(const u32* in, u32* out) {
  using Sort = rocprim::block_radix_sort<u32, threads, items>;
  using Scan = rocprim::block_scan<u32, threads>;
  using Reduce = rocprim::block_reduce<u32, threads>;
  __shared__ union {
    Sort::storage_type sort;
    Scan::storage_type scan;
    Reduce::storage_type reduce;
  } storage;
  __shared__ u32 total;

  u32 t = threadIdx.x, keys[items], sums[items], sum = 0;
  for (u32 i = 0; i < items; ++i)
    keys[i] = in[(t * items + i) * 37 % (threads * items)];
  Sort().sort(keys, storage.sort);
  __syncthreads();
  // CHECK: error: LDS race in kernel void sortScanReduce<false>
  // CHECK-DAG: sortScanReduce<false> {{.*}}rocprim_block.hip:[[@LINE+2]]:
  // CHECK-DAG: sortScanReduce<false> {{.*}}rocprim_block.hip:[[@LINE+4]]:
  Scan().inclusive_scan(keys, sums, storage.scan);
  if (HasBarrier)
    __syncthreads();
  Reduce().reduce(keys, sum, storage.reduce);
  if (t == 0)
    total = sum;
  __syncthreads();
  for (u32 i = 0; i < items; ++i)
    out[t * items + i] = sums[i] + total;
}

int main(int argc, char** /*argv*/) {
  if (argc > 1)
    run(sortScanReduce<false>, threads);
  else
    run(sortScanReduce<true>, threads).expect(threads * items, [](u32 i) {
      return (i + 1) * (i + 2) / 2 + 1024 * 1025 / 2;
    });
}
