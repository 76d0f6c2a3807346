// Causal attention with an online softmax. A block keeps a tile of queries in LDS and streams keys
// and values past it. Sixteen lanes share four queries, and pass their weights through LDS.

#include "portability.h"

constexpr unsigned keyTile = 32;
constexpr unsigned groupLanes = 16;

__device__ static float groupMax(float value) {
  for (unsigned mask = groupLanes / 2; mask > 0; mask /= 2)
    value = fmaxf(value, shuffleXor(value, mask));
  return value;
}

extern "C" __global__
__launch_bounds__(blockThreads) void flash_attention(const float* q, const float* k, const float* v,
                                                     float* out, unsigned length, float scale) {
  __shared__ float queries[queryTile][headSize + 1];
  __shared__ float keys[keyTile][headSize + 1];
  __shared__ float values[keyTile][headSize];
  __shared__ float weights[queryTile][keyTile + 1];
  unsigned t = threadIdx.x;
  unsigned row = t / groupLanes * 4, member = t % groupLanes;
  unsigned firstQuery = blockIdx.x * queryTile;
  size_t head = size_t(blockIdx.y) * length * headSize;
  for (unsigned e = t; e < queryTile * headSize; e += blockThreads)
    queries[e / headSize][e % headSize] = q[head + firstQuery * headSize + e] * scale;

  float largest[4] = {-1e30F, -1e30F, -1e30F, -1e30F};
  float totals[4] = {};
  float sums[4][4] = {};
  for (unsigned firstKey = 0; firstKey < firstQuery + queryTile; firstKey += keyTile) {
    for (unsigned e = t; e < keyTile * headSize; e += blockThreads) {
      keys[e / headSize][e % headSize] = k[head + firstKey * headSize + e];
      values[e / headSize][e % headSize] = v[head + firstKey * headSize + e];
    }
    __syncthreads();

    float scores[4][2] = {};
#pragma unroll 8
    for (unsigned d = 0; d < headSize; d++)
      for (unsigned i = 0; i < 4; i++)
        for (unsigned j = 0; j < 2; j++)
          scores[i][j] += queries[row + i][d] * keys[member + j * groupLanes][d];

#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
      for (unsigned j = 0; j < 2; j++)
        if (firstKey + member + j * groupLanes > firstQuery + row + i)
          scores[i][j] = -1e30F;
      float raised = fmaxf(largest[i], groupMax(fmaxf(scores[i][0], scores[i][1])));
      float decay = __expf(largest[i] - raised);
      largest[i] = raised;
      totals[i] *= decay;
      for (unsigned j = 0; j < 4; j++)
        sums[i][j] *= decay;
      for (unsigned j = 0; j < 2; j++) {
        float weight = __expf(scores[i][j] - raised);
        weights[row + i][member + j * groupLanes] = weight;
        totals[i] += weight;
      }
    }
    waveSync();

#pragma unroll 8
    for (unsigned key = 0; key < keyTile; key++)
      for (unsigned i = 0; i < 4; i++)
        for (unsigned j = 0; j < 4; j++)
          sums[i][j] += weights[row + i][key] * values[key][member * 4 + j];
    __syncthreads();
  }

#pragma unroll
  for (unsigned i = 0; i < 4; i++) {
    float total = waveSum(totals[i], groupLanes);
    for (unsigned j = 0; j < 4; j++)
      out[head + (firstQuery + row + i) * headSize + member * 4 + j] = sums[i][j] / total;
  }
}
