// What differs between a wave of 64 lanes on gfx950 and a warp of 32 on NVIDIA, and the wave
// primitives built on it. Every function here needs all lanes of the wave.

#pragma once

#include "shapes.h"

#ifdef __HIP__
#include <hip/hip_runtime.h>

constexpr unsigned waveSize = 64;
using LaneMask = unsigned long long;

// Lanes run in lockstep, so only the compiler has to be held back.
__device__ inline void waveSync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
__device__ inline LaneMask waveBallot(bool vote) { return __ballot(vote); }
template <typename T>
__device__ T shuffleXor(T value, unsigned mask) {
  return __shfl_xor(value, mask);
}
template <typename T>
__device__ T shuffleUp(T value, unsigned distance) {
  return __shfl_up(value, distance);
}
#else
constexpr unsigned waveSize = 32;
using LaneMask = unsigned;

__device__ inline void waveSync() { __syncwarp(); }
__device__ inline LaneMask waveBallot(bool vote) { return __ballot_sync(~0U, vote); }
template <typename T>
__device__ T shuffleXor(T value, unsigned mask) {
  return __shfl_xor_sync(~0U, value, mask);
}
template <typename T>
__device__ T shuffleUp(T value, unsigned distance) {
  return __shfl_up_sync(~0U, value, distance);
}
#endif

constexpr unsigned blockWaves = blockThreads / waveSize;

__device__ inline unsigned laneId() { return threadIdx.x % waveSize; }
__device__ inline unsigned waveId() { return threadIdx.x / waveSize; }
__device__ inline unsigned countLanes(LaneMask lanes) { return __builtin_popcountll(lanes); }
__device__ inline unsigned countLanesBelow(LaneMask lanes) {
  return countLanes(lanes & ((LaneMask(1) << laneId()) - 1));
}

// The sum over each aligned group of `width` lanes.
template <typename T>
__device__ T waveSum(T value, unsigned width = waveSize) {
  for (unsigned mask = width / 2; mask > 0; mask /= 2)
    value += shuffleXor(value, mask);
  return value;
}

__device__ inline unsigned waveInclusiveSum(unsigned value) {
  for (unsigned distance = 1; distance < waveSize; distance *= 2) {
    unsigned below = shuffleUp(value, distance);
    if (laneId() >= distance)
      value += below;
  }
  return value;
}
