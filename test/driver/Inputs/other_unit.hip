#include "units.h"

__device__ void put(u32* words, u32 value) { words[threadIdx.x] = value; }
__device__ void meet() { __syncthreads(); }
__device__ __attribute__((disable_sanitizer_instrumentation)) void stamp(u32* word) {
  *word = threadIdx.x;
}
void launchInLibrary(bool isRacy) { run(isRacy ? common<true> : common<false>); }
