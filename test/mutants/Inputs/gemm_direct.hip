// WORKLOAD: gemm_double_buffered
// A double-buffered MFMA product. The next slice's loads to LDS stay in flight across the barrier.

#include "mfma_tile.h"

extern "C" __global__ __launch_bounds__(blockThreads) void gemm_direct(const float* a,
                                                                       const float* b, float* c,
                                                                       unsigned size) {
  __shared__ MfmaSlice slices[2];
  MfmaTile tile = {a, b, size};
  unsigned count = size / sliceDepth;
  tile.loadSlice(slices[0], 0);
  for (unsigned s = 0; s < count; s++) {
    if (s + 1 < count) {
      tile.loadSlice(slices[(s + 1) % 2], s + 1);
      waitLoads<4>();
    } else {
      waitLoads<0>();
    }
    rawBarrier();

    const MfmaSlice& slice = slices[s % 2];
    for (unsigned k = 0; k < sliceDepth; k += 2)
      tile.multiply({tile.operandA(slice, k, 0), tile.operandA(slice, k, 1)},
                    {tile.operandB(slice, k, 0), tile.operandB(slice, k, 1)});
    rawBarrier();
  }
  tile.store(c);
}
