// WORKLOAD: gemm_double_buffered
// An MFMA product with three stages and one barrier a slice. It reads its tiles through inline
// assembly, so that the compiler adds no waits for the loads to LDS.

#include "mfma_tile.h"

__device__ static unsigned ldsAddress(const float& value) {
  return size_t((const LDS float*)&value);
}

extern "C" __global__ __launch_bounds__(blockThreads) void gemm_assembly(const float* a,
                                                                         const float* b, float* c,
                                                                         unsigned size) {
  __shared__ MfmaSlice slices[3];
  MfmaTile tile = {a, b, size};
  unsigned count = size / sliceDepth;
  tile.loadSlice(slices[0], 0);
  tile.loadSlice(slices[1], 1);
  for (unsigned s = 0; s < count; s++) {
    if (s + 1 < count)
      waitLoads<4>();
    else
      waitLoads<0>();
    rawBarrier();
    if (s + 2 < count)
      tile.loadSlice(slices[(s + 2) % 3], s + 2);

    for (unsigned k = 0; k < sliceDepth; k += 2) {
      using Floats2 = float __attribute__((ext_vector_type(2)));
      Floats2 fromA, fromB;
      asm volatile("ds_read2st64_b32 %0, %1 offset1:8"
                   : "=v"(fromA)
                   : "v"(ldsAddress(tile.operandA(slices[s % 3], k, 0))));
      asm volatile("ds_read2_b32 %0, %1 offset1:32"
                   : "=v"(fromB)
                   : "v"(ldsAddress(tile.operandB(slices[s % 3], k, 0))));
      asm volatile("s_waitcnt lgkmcnt(0)" : "+v"(fromA), "+v"(fromB));
      tile.multiply({fromA.x, fromA.y}, {fromB.x, fromB.y});
    }
  }
  tile.store(c);
}
