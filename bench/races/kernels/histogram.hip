// A histogram of bytes. A block counts with LDS atomics, in several copies to spread collisions.

#include "portability.h"

extern "C" __global__ __launch_bounds__(blockThreads) void histogram(const unsigned* words,
                                                                     unsigned* bins,
                                                                     unsigned wordCount) {
  constexpr unsigned copies = 4;
  __shared__ unsigned counts[histogramBins * copies];
  unsigned t = threadIdx.x;
  for (unsigned i = t; i < histogramBins * copies; i += blockDim.x)
    counts[i] = 0;
  __syncthreads();

  for (unsigned i = blockIdx.x * blockDim.x + t; i < wordCount; i += gridDim.x * blockDim.x) {
    unsigned word = words[i];
    for (unsigned shift = 0; shift < 32; shift += 8)
      atomicAdd(&counts[(word >> shift & 0xff) * copies + t % copies], 1U);
  }
  __syncthreads();

  for (unsigned bin = t; bin < histogramBins; bin += blockDim.x) {
    unsigned total = 0;
    for (unsigned copy = 0; copy < copies; copy++)
      total += counts[bin * copies + copy];
    atomicAdd(&bins[bin], total);
  }
}
