// A load to LDS whose destination is a placeholder goes where inline assembly has pointed M0.
// RUN: %hipcc_ldsrace -O2 %s -o %t
// RUN: %run -- %t
#include <hip/hip_runtime.h>

__global__ void swapHalves(int* data) {
  using LdsPointer = __attribute__((address_space(3))) void*;
  __shared__ int tile[128];
  auto address = static_cast<unsigned>(reinterpret_cast<uintptr_t>(&tile[threadIdx.x & 64]));
  asm volatile("s_mov_b32 m0, %0" ::"s"(__builtin_amdgcn_readfirstlane(address)));
  __builtin_amdgcn_global_load_lds(data + threadIdx.x, LdsPointer{}, 4, 0, 0);
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.x ^ 64];
}

int main() {
  int* data = nullptr;
  if (hipMallocManaged(&data, 128 * sizeof(int)) != hipSuccess)
    return 2;
  for (int i = 0; i < 128; ++i)
    data[i] = i;
  swapHalves<<<1, 128>>>(data);
  return hipDeviceSynchronize() != hipSuccess || data[1] != 65 || data[65] != 1;
}
