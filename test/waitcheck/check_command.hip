// A run cannot see that a store is outstanding at a barrier, so `check` must not leave that out
// when its address is known only at run time. The run does tell the size of a workgroup.
// RUN: exits 4 ldsrace check %s -- -O2 2>&1 | FileCheck %s
// CHECK:     0 races
// CHECK-NOT: kernel pipelined
// CHECK:     could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
// CHECK:     kernel scatter
// CHECK-NOT: kernel pipelined
// CHECK:     depends on the --workgroup-size
// CHECK:     kernel void pipelined<2>
// CHECK:     diagnostics=0 undecided=2
#include <hip/hip_runtime.h>

__global__ void scatter(const unsigned* places, unsigned* out) {
  __shared__ unsigned words[128];
  words[places[threadIdx.x]] = threadIdx.x;
  asm volatile("s_barrier" ::: "memory");
  out[threadIdx.x] = words[threadIdx.x];
}

template <int SizesLaunched>
__global__ void pipelined(unsigned* out, unsigned count) {
  __shared__ unsigned buffers[2][128];
  if (threadIdx.x < count)
    buffers[1][threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < count)
    buffers[0][threadIdx.x] = threadIdx.x;
  asm volatile("s_barrier" ::: "memory");
  if (threadIdx.x < count)
    out[threadIdx.x] = buffers[1][threadIdx.x ^ 1];
}

int main() {
  unsigned* places = nullptr;
  if (hipMallocManaged(&places, 256 * sizeof(unsigned)) != hipSuccess)
    return 1;
  for (unsigned i = 0; i < 128; ++i)
    places[i] = 127 - i;
  scatter<<<1, 128>>>(places, places + 128);
  pipelined<1><<<1, 128>>>(places, 128);
  pipelined<2><<<1, 128>>>(places, 128);
  pipelined<2><<<1, 64>>>(places, 64);
  return hipDeviceSynchronize() != hipSuccess;
}
