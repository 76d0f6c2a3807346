// The sum of each tile: registers first, then a tree in LDS, then shuffles in the last wave.

#include "portability.h"

extern "C" __global__ __launch_bounds__(blockThreads) void reduce(const float* in, float* sums,
                                                                  unsigned count) {
  __shared__ float partial[blockThreads];
  unsigned t = threadIdx.x;
  float sum = 0;
#pragma unroll
  for (unsigned i = 0; i < reduceTile; i += blockThreads) {
    unsigned index = blockIdx.x * reduceTile + i + t;
    if (index < count)
      sum += in[index];
  }
  partial[t] = sum;
  __syncthreads();

  for (unsigned stride = blockDim.x / 2; stride >= waveSize; stride /= 2) {
    if (t < stride)
      partial[t] += partial[t + stride];
    __syncthreads();
  }
  if (t < waveSize) {
    sum = waveSum(partial[t]);
    if (t == 0)
      sums[blockIdx.x] = sum;
  }
}
