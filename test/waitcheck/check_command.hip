// A run cannot see that a store is outstanding at a barrier, so `check` must not leave that out
// when its address is known only at run time. The run does tell the size of a workgroup.
// RUN: exits 4 ldsrace check %s -- -O2 2>&1 | FileCheck %s
// CHECK:     0 races
// CHECK-NOT: kernel pipelined
// CHECK:     could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
// CHECK:     kernel scatter
// CHECK-NOT: kernel pipelined
// CHECK:     kernel staticAndDynamic
// CHECK:     depends on the --workgroup-size
// CHECK:     kernel void pipelined<2>
// CHECK:     diagnostics=0 undecided=3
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

// More threads would index past the array, whatever the arguments.
__global__ void pipelinedAndNeverLaunched(unsigned* out) {
  __shared__ unsigned buffers[2][128];
  buffers[1][threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  buffers[0][threadIdx.x] = threadIdx.x;
  asm volatile("s_barrier" ::: "memory");
  out[threadIdx.x] = buffers[1][threadIdx.x ^ 1];
}

// Half of its lanes are past static LDS, and within their own array.
__global__ __launch_bounds__(256) void staticAndDynamic(unsigned* out) {
  __shared__ unsigned odd[128];
  extern __shared__ unsigned even[];
  (threadIdx.x % 2 != 0 ? odd : even)[threadIdx.x / 2] = 1;
  asm volatile("s_barrier" ::: "memory");
  out[threadIdx.x] = odd[127 - threadIdx.x / 2];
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
