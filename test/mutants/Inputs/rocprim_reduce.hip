// WORKLOAD: reduce
// rocPRIM's raking block reduction, used again and again on one piece of LDS.

#include "bench/races/kernels/portability.h"

#include <rocprim/block/block_reduce.hpp>

extern "C" __global__
__launch_bounds__(blockThreads) void rocprim_reduce(const float* in, float* sums, unsigned count) {
  using Reduce =
      rocprim::block_reduce<float, blockThreads, rocprim::block_reduce_algorithm::raking_reduce>;
  __shared__ Reduce::storage_type storage;
  float total = 0;
  for (unsigned i = 0; i < reduceTile; i += blockThreads) {
    unsigned index = blockIdx.x * reduceTile + i + threadIdx.x;
    float sum;
    Reduce().reduce(index < count ? in[index] : 0, sum, storage);
    total += sum;
    __syncthreads();
  }
  if (threadIdx.x == 0)
    sums[blockIdx.x] = total;
}
