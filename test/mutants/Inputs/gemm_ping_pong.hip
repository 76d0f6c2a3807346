// WORKLOAD: gemm_double_buffered
// An MFMA product by two teams of waves, one a barrier behind the other: while one team is at LDS,
// the other multiplies.

#include "mfma_tile.h"

extern "C" __global__ __launch_bounds__(blockThreads) void gemm_ping_pong(const float* a,
                                                                          const float* b, float* c,
                                                                          unsigned size) {
  __shared__ MfmaSlice slices[3];
  MfmaTile tile = {a, b, size};
  unsigned count = size / sliceDepth;
  bool isLate = uniformWaveId() >= blockWaves / 2;
  tile.loadSlice(slices[0], 0);
  tile.loadSlice(slices[1], 1);
  waitLoads<4>();
  rawBarrier();
  if (isLate)
    rawBarrier();

  for (unsigned s = 0; s < count; s++) {
    float fromA[sliceDepth / 2][2], fromB[sliceDepth / 2][2];
    for (unsigned k = 0; k < sliceDepth; k += 2)
      for (unsigned i = 0; i < 2; i++) {
        fromA[k / 2][i] = tile.operandA(slices[s % 3], k, i);
        fromB[k / 2][i] = tile.operandB(slices[s % 3], k, i);
      }
    tile.loadSlice(slices[(s + 2) % 3], min(s + 2, count - 1));
    waitLoads<4>();
    rawBarrier();

    __builtin_amdgcn_s_setprio(1);
    for (unsigned k = 0; k < sliceDepth / 2; k++)
      tile.multiply(fromA[k], fromB[k]);
    __builtin_amdgcn_s_setprio(0);
    rawBarrier();
  }
  tile.store(c);
}
