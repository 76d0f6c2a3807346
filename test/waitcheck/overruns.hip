// Each kernel has a conflict only with more threads than its static LDS has places for. That rules
// the conflict out only if such a launch would run a static array past the end.
// RUN: %hipcc -O2 --genco %s -o %t.co
// RUN: ldsrace waitcheck %t.co --kernel twoBuffers
// RUN: exits 4 ldsrace waitcheck %t.co --summary-only | FileCheck %s
// CHECK: diagnostics=0 undecided=4
#include <hip/hip_runtime.h>

__device__ void bareBarrier() { asm volatile("s_barrier" ::: "memory"); }

__global__ void twoBuffers(unsigned* out) {
  __shared__ unsigned buffers[2][128];
  buffers[1][threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  buffers[0][threadIdx.x] = threadIdx.x;
  bareBarrier();
  out[threadIdx.x] = buffers[1][threadIdx.x ^ 1];
}

extern __shared__ unsigned dynamic[];

__global__ void evenLanesAreDynamic(unsigned* out) {
  __shared__ unsigned odd[128];
  (threadIdx.x % 2 != 0 ? odd : dynamic)[threadIdx.x / 2] = 1;
  bareBarrier();
  out[threadIdx.x] = odd[127 - threadIdx.x / 2];
}

__global__ void laterWavesAreDynamic(unsigned* out) {
  __shared__ unsigned first[64];
  *(threadIdx.x < 64 ? &first[threadIdx.x] : &dynamic[threadIdx.x - 64]) = 1;
  bareBarrier();
  out[threadIdx.x] = first[threadIdx.x % 64];
}

// Wave 0 would reach `own`, but `firstReader` is at least 1.
__global__ void readsThePreviousWave(unsigned* out, unsigned firstReader) {
  __shared__ volatile unsigned own[64];
  own[threadIdx.x % 64] = 0;
  __syncthreads();
  dynamic[threadIdx.x] = 1;
  bareBarrier();
  if (__builtin_amdgcn_readfirstlane(threadIdx.x / 64) >= firstReader)
    out[threadIdx.x] = dynamic[static_cast<int>(threadIdx.x) - 64];
}

__global__ void argumentGuardsTheArrays(unsigned* out, unsigned count) {
  __shared__ unsigned buffers[2][128];
  if (threadIdx.x < count)
    buffers[1][threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < count)
    buffers[0][threadIdx.x] = threadIdx.x;
  bareBarrier();
  if (threadIdx.x < count)
    out[threadIdx.x] = buffers[1][threadIdx.x ^ 1];
}
