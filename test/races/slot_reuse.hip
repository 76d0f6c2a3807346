// What a larger workgroup left in a shadow slot does not hide the races of a smaller one.
// RUN: %hipcc_ldsrace -O2 %s -o %t
// RUN: exits 1 %run -- %t 2>&1 | FileCheck %s
#include <hip/hip_runtime.h>

constexpr unsigned groups = 4096;

__global__ void last_wave_writes() {
  __shared__ volatile unsigned words[2];
  if (threadIdx.x == 255)
    words[0] = words[1] = 1;
}

// The first flag orders nothing, but fixes the schedule. The second brings in vector clocks.
__global__ void both_waves_write(unsigned* flags) {
  __shared__ volatile unsigned words[2];
  unsigned* flag = &flags[2 * blockIdx.x];
  if (threadIdx.x == 0) {
    words[0] = 1;
    __hip_atomic_store(flag, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    __hip_atomic_store(flag + 1, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  } else if (threadIdx.x == 64) {
    __hip_atomic_load(flag + 2 * groups, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP);
    while (__hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP) == 0)
      __builtin_amdgcn_s_sleep(1);
    words[0] = 2;
  }
}
// CHECK: LDS race in kernel both_waves_write
// CHECK-NEXT: seen 4096 times

int main() {
  unsigned* flags = nullptr;
  size_t bytes = 4 * groups * sizeof(unsigned);
  if (hipMalloc(&flags, bytes) != hipSuccess || hipMemset(flags, 0, bytes) != hipSuccess)
    return 2;
  last_wave_writes<<<groups, 256>>>();
  both_waves_write<<<groups, 128>>>(flags);
  return hipDeviceSynchronize() == hipSuccess ? 0 : 2;
}
