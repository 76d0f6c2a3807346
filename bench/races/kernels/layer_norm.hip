// Layer normalisation, one row a block. The row is read once and kept in dynamic LDS.

#include "portability.h"

__device__ static float blockSum(float value, float* waveTotals) {
  value = waveSum(value);
  if (laneId() == 0)
    waveTotals[waveId()] = value;
  __syncthreads();
  return waveSum(laneId() < blockWaves ? waveTotals[laneId()] : 0.0F);
}

extern "C" __global__ __launch_bounds__(blockThreads) void layer_norm(const float* in,
                                                                      const float* gain,
                                                                      const float* bias, float* out,
                                                                      unsigned width) {
  extern __shared__ float row[];
  __shared__ float waveTotals[blockWaves];
  in += size_t(blockIdx.x) * width;
  out += size_t(blockIdx.x) * width;

  float sum = 0;
  for (unsigned i = threadIdx.x; i < width; i += blockDim.x) {
    float value = in[i];
    row[i] = value;
    sum += value;
  }
  float mean = blockSum(sum, waveTotals) / width;

  float squares = 0;
  for (unsigned i = threadIdx.x; i < width; i += blockDim.x)
    squares += (row[i] - mean) * (row[i] - mean);
  __syncthreads();
  float scale = rsqrtf(blockSum(squares, waveTotals) / width + 1e-5F);

  for (unsigned i = threadIdx.x; i < width; i += blockDim.x)
    out[i] = (row[i] - mean) * scale * gain[i] + bias[i];
}
