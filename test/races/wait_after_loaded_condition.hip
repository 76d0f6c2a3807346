// A branch on a loaded value makes the compiler wait for it, and so for earlier loads to LDS.
// RUN: %hipcc_ldsrace -O2 %s -o %t
// RUN: %run -- %t
#include "Inputs/harness.h"

__global__ void waitsForCondition(const u32* in, u32* out) {
  __shared__ u32 tile[128];
  u32 t = threadIdx.x;
  LOAD_TO_LDS(in + t, tile + waveStart(), 4);
  KEEP_ORDER();
  if (gridDim.x == 1 && in[t + 128] == 0)
    WAIT_VM(1);
  bareBarrier();
  out[t] = tile[t ^ 64];
}

// So does a loop that adds up what it loads, if it runs at all.
__global__ void waitsInLoop(const u32* in, u32* out) {
  __shared__ u32 tile[128];
  u32 t = threadIdx.x, sum = 0;
  LOAD_TO_LDS(in + t, tile + waveStart(), 4);
  KEEP_ORDER();
  for (u32 i = 1; i < blockDim.x / 32; ++i)
    sum += in[t + 77 * i];
  asm volatile("" ::"v"(sum) : "memory");
  bareBarrier();
  out[t] = tile[t ^ 64];
}

int main() {
  run(waitsInLoop).expect(128, [](u32 t) { return (t ^ 64) + 1; });
  run(waitsForCondition).expect(128, [](u32 t) { return (t ^ 64) + 1; });
}
