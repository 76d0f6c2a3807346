// With every register in use, the checks between an inline read and its wait force spills. The
// tests run with loads that arrive only at their wait, so a value that was spilled too early would
// be wrong.
// RUN: judge-races %s %t -O2
// RUN: %hipcc_ldsrace -O2 --cuda-device-only -S %s -o - | FileCheck %s
// CHECK: .max_flat_workgroup_size: 1024
// CHECK: .vgpr_count: 12{{[0-8]}}
// CHECK-NEXT: .vgpr_spill_count: {{[1-9]}}
#include "Inputs/harness.h"

constexpr u32 reads = 29;

__global__ void __launch_bounds__(1024) atTheLimit(const u32* in, u32* out) {
  __shared__ u32x4 tile[1024 + reads];
  u32 t = threadIdx.x;
  for (u32 i = t; i < 1024 + reads; i += 1024)
    tile[i] = reinterpret_cast<const u32x4*>(in)[i];
  __syncthreads();

  u32x4 values[reads];
#pragma unroll
  for (u32 i = 0; i < reads; ++i)
    asm volatile("ds_read_b128 %0, %1 offset:%2"
                 : "=v"(values[i])
                 : "v"(ldsAddress(tile + t)), "n"(16 * i));
  asm volatile("s_waitcnt lgkmcnt(0)");
  u32 sum = 0;
#pragma unroll
  for (u32x4& value : values) {
    asm volatile("" : "+v"(value));
    sum += value.x + value.y + value.z + value.w;
  }
  out[t] = sum;
}

int main() {
  run(atTheLimit, 1024).expect(1024, [](u32 t) {
    return reads * (16 * t + 10) + 8 * reads * (reads - 1);
  });
}
