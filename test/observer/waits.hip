// Registers and LDS bytes that are used before their wait. Each faulty kernel has a correct twin.
//
// RUN: %hipcc -O2 %s -o %t.exe
// RUN: %run -- %t.exe
// RUN: exits 1 %run -- %t.exe faulty 2>&1 | FileCheck %s
#include "../races/Inputs/harness.h"

#define ASSEMBLY(text)                                                                             \
  __shared__ u32 data[128];                                                                        \
  data[threadIdx.x] = 0;                                                                           \
  asm volatile("s_waitcnt vmcnt(0) lgkmcnt(0)\n" text                                              \
               "\ns_waitcnt vmcnt(0) lgkmcnt(0)" ::[at] "v"(ldsAddress(data) + threadIdx.x * 4),   \
               [in] "s"(in), [count] "n"(Count)                                                    \
               : "v20", "v21", "v22", "s20", "memory")

// CHECK-LABEL: missing wait in kernel void countedLds
// CHECK: Load by wave
// CHECK-NEXT: #0 .text+0x
// CHECK-NEXT: ds_read_b32 v20
// CHECK: Use by wave
// CHECK: v_mov_b32_e32 v22, v20
// CHECK: missing s_waitcnt lgkmcnt(1) before use of v20
template <int Count>
__global__ void countedLds(const u32* in, u32*) {
  ASSEMBLY("ds_read_b32 v20, %[at]\n ds_read_b32 v21, %[at]\n s_waitcnt lgkmcnt(%[count])\n"
           "v_mov_b32 v22, v20");
}

// CHECK-LABEL: missing wait in kernel void otherLanes
// CHECK: Overwrite by wave {{.}}, thread ({{1|65}},0,0)
template <int Count>
__global__ void otherLanes(const u32* in, u32*) {
  ASSEMBLY("s_mov_b64 exec, 3\n ds_read_b32 v20, %[at]\n s_mov_b64 exec, %[count]\n"
           "v_mov_b32 v20, 0\n s_mov_b64 exec, -1");
}

// CHECK-LABEL: missing wait in kernel void scalarLoad
// CHECK: missing s_waitcnt lgkmcnt(0) before use of s20
template <int Count>
__global__ void scalarLoad(const u32* in, u32*) {
  ASSEMBLY("s_load_dword s20, %[in], 0\n ds_read_b32 v21, %[at]\n s_waitcnt lgkmcnt(%[count])\n"
           "v_mov_b32 v22, s20");
}

// CHECK-LABEL: missing wait in kernel void acrossBranch
// CHECK: missing s_waitcnt vmcnt(0) before def of v20
template <int Count>
__global__ void acrossBranch(const u32* in, u32*) {
  ASSEMBLY("global_load_dword v20, %[at], %[in]\n s_branch 1f\n s_waitcnt vmcnt(0)\n"
           "1: s_waitcnt vmcnt(%[count])\n v_mov_b32 v20, 0");
}

// CHECK-LABEL: LDS race in kernel void ownLoadToLds
// CHECK: missing s_waitcnt vmcnt(1) before this access
template <int Count>
__global__ void ownLoadToLds(const u32* in, u32*) {
  ASSEMBLY("v_readfirstlane_b32 s20, %[at]\n s_mov_b32 m0, s20\n s_nop 0\n"
           "global_load_lds_dword %[at], %[in]\n global_load_dword v21, %[at], %[in]\n"
           "s_waitcnt vmcnt(%[count])\n ds_write_b32 %[at], %[at]");
}

// CHECK: fail: 1 race, 4 warnings
int main(int argc, char**) {
  bool faulty = argc > 1;
  run(faulty ? countedLds<2> : countedLds<1>);
  run(faulty ? scalarLoad<1> : scalarLoad<0>);
  run(faulty ? acrossBranch<1> : acrossBranch<0>);
  run(faulty ? otherLanes<6> : otherLanes<12>);
  run(faulty ? ownLoadToLds<2> : ownLoadToLds<1>);
}
