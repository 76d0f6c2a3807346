// Compiled code has no hazard at any level, stripped or instrumented, and every weakened wait that
// matters is caught.
//
// clang-format off
// DEFINE: %{compile} = %hipcc -w --genco --no-gpu-bundle-output %s
// RUN: rm -rf %t && mkdir -p %t
// RUN: %{compile} -O0 -o %t/O0.co
// RUN: %{compile} -O1 -mllvm -amdgpu-s-branch-bits=5 -o %t/long_branches.co
// RUN: %{compile} -O3 -mllvm -amdgpu-kernarg-preload-count=8 -o %t/preloaded.co
// RUN: %{compile} -O2 -g -fpass-plugin=%ldsrace_plugin -o %t/instrumented.co
// RUN: llvm-strip %t/O0.co -o %t/stripped.co
// RUN: ldsrace waitcheck %t | FileCheck %s
// CHECK: code-objects=5 {{.*}} diagnostics=0
// RUN: %build/test/unit/bin/mutate-waits 1 %t/long_branches.co %t/preloaded.co
// RUN: %build/test/unit/bin/mutate-waits 3 %t/O0.co %t/instrumented.co
//
// A function that only a pointer reaches is checked too, with source lines if there are any.
// RUN: %{compile} -O2 -g -DHAZARD -o %t.co
// RUN: exits 4 ldsrace waitcheck %t.co --kernel calls | FileCheck %s --check-prefixes=HAZARD,LINES
// RUN: llvm-strip %t.co
// RUN: exits 4 ldsrace waitcheck %t.co | FileCheck %s --check-prefix=HAZARD
// clang-format on
#include <hip/hip_runtime.h>

__device__ __noinline__ int sumDownFrom(const int* data, int index) {
  return index < 0 ? 0 : data[index] ^ (3 * sumDownFrom(data, index - 1));
}

__device__ int first(const int* data, int /*index*/) {
#ifdef HAZARD
  int value;
  // HAZARD: missing s_waitcnt vmcnt(0) before use of v
  // LINES: at {{.*}}compiled.hip:[[#@LINE+1]]
  asm volatile("global_load_dword %0, %1, off\nv_add_u32 %0, 1, %0" : "=v"(value) : "v"(data));
  return value;
#else
  return data[0];
#endif
}

__device__ int (*choices[])(const int*, int) = {sumDownFrom, first};

__global__ void calls(int* data, int choice) {
  data[threadIdx.x] = choices[choice](data, threadIdx.x) + sumDownFrom(data, choice);
}

__global__ void mixedMemory(const short* in, float* out, int* counter, int count) {
  __shared__ float tile[256];
  float own[16];
  for (int index = 0; index < 16; ++index)
    own[index] = in[index * count + threadIdx.x];
  for (int round = 0; round < count; ++round) {
    tile[threadIdx.x] = own[(round + threadIdx.x) % 16] + __shfl_xor(own[3], 1);
    __syncthreads();
    const float* either = atomicAdd(counter, 1) % 2 != 0 ? tile : out;
    own[round % 16] += either[255 - threadIdx.x] * tile[round];
    __syncthreads();
  }
  out[threadIdx.x] = own[count % 16];
}
