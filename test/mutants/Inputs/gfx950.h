// What hand-pipelined gfx950 kernels are made of.

#pragma once

#include "bench/races/kernels/portability.h"

#define LDS __attribute__((address_space(3)))
#define GLOBAL __attribute__((address_space(1)))

using Floats4 = float __attribute__((ext_vector_type(4)));
using Floats16 = float __attribute__((ext_vector_type(16)));

__device__ inline unsigned uniformWaveId() { return __builtin_amdgcn_readfirstlane(waveId()); }

// Waits for this wave's DS operations, and not for its loads to LDS.
__device__ __forceinline__ void rawBarrier() {
  asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory");
  __builtin_amdgcn_s_barrier();
  asm volatile("" ::: "memory");
}

template <unsigned InFlight>
__device__ __forceinline__ void waitLoads() {
  asm volatile("s_waitcnt vmcnt(%0)" ::"n"(InFlight) : "memory");
}

// Thread t's four floats land at block[4 t].
__device__ __forceinline__ void loadDirect(float* block, const float* from) {
  __builtin_amdgcn_global_load_lds((GLOBAL void*)from,
                                   (LDS void*)(block + uniformWaveId() * waveSize * 4), 16, 0, 0);
  asm volatile("" ::: "memory");
}
