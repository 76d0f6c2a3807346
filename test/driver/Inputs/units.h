#pragma once

#include "../../races/Inputs/harness.h"

__device__ void put(u32* words, u32 value);
__device__ void meet();
__device__ void stamp(u32* word);
void launchInLibrary(bool isRacy);

/// Both units instantiate it.
template <bool IsRacy>
__global__ void common(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = in[0];
  if (!IsRacy)
    __syncthreads();
  out[threadIdx.x] = words[threadIdx.x ^ 64];
}
