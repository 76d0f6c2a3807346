// Kernels that do not declare their workgroup's size, and are right for only some.
// RUN: exits 4 ldsrace waitcheck %s | FileCheck %s
// RUN: exits 4 ldsrace waitcheck %s --workgroup-size 256 | FileCheck %s --check-prefix=DECLARED
// DECLARED: kernel upper_half_of_exec_decides
// DECLARED: diagnostics=0 undecided=1
// RUN: ldsrace waitcheck %s --workgroup-size 64
// RUN: exits 4 ldsrace waitcheck %s --workgroup-size 288 | FileCheck %s --check-prefix=LARGER
// RUN: exits 2 ldsrace waitcheck %s --workgroup-size 64,64 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: a workgroup has at most 1024 threads
.include "Inputs/kernel.inc"

// Two buffers of 256 places fill the static LDS, but a launch may add more.
// CHECK: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
// CHECK: depends on the --workgroup-size of the kernel at .text+0x0
// CHECK: kernel two_buffers
// LARGER: .text+0x{{[0-9a-f]+}}: missing s_waitcnt lgkmcnt(0) before s_barrier
kernel two_buffers, 1024, declared=0
  v_lshlrev_b32 v1, 4, v0
  ds_write_b32 v1, v0
  s_barrier
  ds_read_b32 v3, v1 offset:4096
  s_endpgm

// CHECK: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
// CHECK: kernel two_dynamic_buffers
kernel two_dynamic_buffers, 1024, declared=0
  v_lshlrev_b32 v1, 2, v0
  ds_write_b32 v1, v0 offset:8192
  s_barrier
  ds_read_b32 v3, v1 offset:8192+1024
  s_endpgm

// CHECK: could not decide: missing s_waitcnt vmcnt(0) before access
// CHECK: kernel upper_half_of_exec_decides
kernel upper_half_of_exec_decides, 64, declared=0
  s_mov_b32 m0, 0
  global_load_lds_dword v0, s[0:1]
  s_cmp_eq_u32 exec_hi, 0
  s_cbranch_scc1 1f
  s_waitcnt vmcnt(0)
1:
  ds_read_b32 v3, v0
  s_endpgm

// A wave of 32 lanes skips the wait.
// CHECK: could not decide: missing s_waitcnt vmcnt(0) before access
// CHECK: kernel upper_lanes_wait
// LARGER: .text+0x{{[0-9a-f]+}}: missing s_waitcnt vmcnt(0) before access
// CHECK: diagnostics=0 undecided=4
.macro wait_in_lanes relation
  v_lshlrev_b32 v1, 2, v0
  v_readfirstlane_b32 s6, v1
  s_mov_b32 m0, s6
  global_load_lds_dword v1, s[0:1]
  v_and_b32 v2, 32, v0
  v_cmp_\relation\()_u32 vcc, 0, v2
  s_cbranch_vccz 1f
  s_waitcnt vmcnt(0)
1:
  ds_read_b32 v3, v1
  s_endpgm
.endm

kernel upper_lanes_wait, 1024, declared=0
  wait_in_lanes ne

kernel lower_lanes_wait, 1024, declared=0
  wait_in_lanes eq
