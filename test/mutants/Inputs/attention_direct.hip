// WORKLOAD: flash_attention
// Causal attention on MFMA, with loads straight to LDS: the next keys arrive while the values are
// in use, and the next values while the keys are. A wave has 16 queries, and a lane works on one.

#include "gfx950.h"

extern "C" __global__ __launch_bounds__(blockThreads) void attention_direct(
    const float* q, const float* k, const float* v, float* out, unsigned length, float scale) {
  constexpr unsigned keyTile = 16;
  alignas(16) __shared__ float keys[keyTile][headSize];
  alignas(16) __shared__ float values[keyTile][headSize];
  unsigned column = laneId() % 16, quarter = laneId() / 16;
  unsigned query = blockIdx.x * queryTile + waveId() * 16 + column;
  unsigned keyCount = (blockIdx.x + 1) * queryTile;
  size_t head = size_t(blockIdx.y) * length * headSize;
  float ownQuery[headSize / 4];
  for (unsigned d = 0; d < headSize; d += 4)
    ownQuery[d / 4] = q[head + query * headSize + d + quarter] * scale;
  k += head + threadIdx.x * 4;
  v += head + threadIdx.x * 4;
  loadDirect(keys[0], k);
  loadDirect(values[0], v);

  float largest = -1e30F, total = 0;
  Floats4 sums[headSize / 16] = {};
  for (unsigned first = 0; first < keyCount; first += keyTile) {
    unsigned next = min(first + keyTile, keyCount - keyTile) * headSize;
    waitLoads<1>();
    rawBarrier();
    Floats4 scores = {};
    for (unsigned d = 0; d < headSize; d += 4)
      scores = __builtin_amdgcn_mfma_f32_16x16x4f32(keys[column][d + quarter], ownQuery[d / 4],
                                                    scores, 0, 0, 0);
    rawBarrier();
    loadDirect(keys[0], k + next);

    float raised = largest;
    for (unsigned r = 0; r < 4; r++) {
      scores[r] = first + quarter * 4 + r > query ? -1e30F : scores[r];
      raised = fmaxf(raised, scores[r]);
    }
    raised = fmaxf(raised, shuffleXor(raised, 16));
    raised = fmaxf(raised, shuffleXor(raised, 32));
    float decay = __expf(largest - raised);
    largest = raised;
    total *= decay;
    for (Floats4& sum : sums)
      sum *= decay;

    waitLoads<1>();
    rawBarrier();
    for (unsigned r = 0; r < 4; r++) {
      float weight = __expf(scores[r] - raised);
      total += weight;
      for (unsigned d = 0; d < headSize; d += 16)
        sums[d / 16] = __builtin_amdgcn_mfma_f32_16x16x4f32(values[quarter * 4 + r][d + column],
                                                            weight, sums[d / 16], 0, 0, 0);
    }
    rawBarrier();
    loadDirect(values[0], v + next);
  }

  total += shuffleXor(total, 16);
  total += shuffleXor(total, 32);
  for (unsigned d = 0; d < headSize; d += 16)
    *reinterpret_cast<Floats4*>(&out[head + query * headSize + d + quarter * 4]) =
        sums[d / 16] / total;
}
