// `ldsrace check` leaves out a doubt about a load to LDS, so that must not hide one about a store.
// RUN: exits 4 ldsrace waitcheck %s | FileCheck %s
// CHECK-DAG: could not decide: missing s_waitcnt vmcnt(0)
// CHECK-DAG: could not decide: missing s_waitcnt lgkmcnt(0)
.include "Inputs/kernel.inc"

kernel one_read_for_both, 1024, declared=0
  v_lshlrev_b32 v1, 4, v0
  ds_write_b32 v1, v0
  s_mov_b32 m0, s2
  global_load_lds_dword v1, s[0:1]
  s_barrier
  ds_read_b32 v3, v1 offset:4096
  s_endpgm
