// WORKLOAD: histogram
// rocPRIM's block histogram, by LDS atomics.

#include "bench/races/kernels/portability.h"

#include <rocprim/block/block_histogram.hpp>

extern "C" __global__ __launch_bounds__(blockThreads) void rocprim_histogram(const unsigned* words,
                                                                             unsigned* bins,
                                                                             unsigned wordCount) {
  using Histogram = rocprim::block_histogram<unsigned, blockThreads, 4, histogramBins + 1>;
  __shared__ Histogram::storage_type storage;
  __shared__ unsigned counts[histogramBins + 1]; // The last is for threads past the end.
  Histogram().init_histogram(counts);
  __syncthreads();

  for (unsigned base = blockIdx.x * blockThreads; base < wordCount;
       base += gridDim.x * blockThreads) {
    unsigned index = base + threadIdx.x;
    unsigned bytes[4];
    for (unsigned i = 0; i < 4; i++)
      bytes[i] = index < wordCount ? words[index] >> 8 * i & 0xff : histogramBins;
    Histogram().composite(bytes, counts, storage);
  }
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
