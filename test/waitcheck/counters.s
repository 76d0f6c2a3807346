// The counters: order, saturation, FLAT, d16, VSKIP and implicit operands.
// RUN: %verify %s
.include "Inputs/kernel.inc"

kernel ds_saturated
  ds_read_b32 v1, v0
  .rept 15
  ds_write_b32 v0, v0
  .endr
  v_mov_b32 v2, v1
  s_endpgm

kernel ds_one_short_of_saturated
  ds_read_b32 v1, v0
  .rept 14
  ds_write_b32 v0, v0
  .endr
  s_waitcnt lgkmcnt(15)
  v_mov_b32 v2, v1 // expect: missing s_waitcnt lgkmcnt(14) before use of v1
  s_endpgm

kernel vm_saturated
  global_load_dword v1, v0, s[0:1]
  global_load_dword v2, v0, s[0:1]
  .rept 62
  global_store_dword v0, v0, s[0:1]
  .endr
  v_mov_b32 v3, v1
  v_mov_b32 v3, v2 // expect: vmcnt(62) before use of v2
  s_endpgm

kernel scalar_loads_never_saturate
  s_load_dword s6, s[0:1], 0
  .rept 20
  ds_write_b32 v0, v0
  .endr
  s_waitcnt lgkmcnt(1)
  s_mov_b32 s7, s6 // expect: lgkmcnt(0) before use of s6
  s_endpgm

kernel scalar_load_does_not_age_ds
  ds_read_b32 v1, v0
  s_load_dword s6, s[0:1], 0
  s_waitcnt lgkmcnt(1)
  v_mov_b32 v2, v1 // expect: lgkmcnt(0) before use of v1
  s_endpgm

kernel ds_is_counted_beside_a_scalar_load
  ds_read_b32 v1, v0
  s_load_dword s6, s[0:1], 0
  ds_read_b32 v2, v0
  s_waitcnt lgkmcnt(1)
  v_mov_b32 v3, v1
  s_endpgm

kernel flat
  global_load_dword v1, v0, s[0:1]
  flat_load_dword v2, v[4:5]
  flat_load_dword v3, v[4:5]
  s_waitcnt vmcnt(1) lgkmcnt(1)
  v_mov_b32 v6, v1 // expect: vmcnt(0) before use of v1
  v_mov_b32 v6, v2 // expect: vmcnt(0) lgkmcnt(0) before use of v2
  flat_load_dword v3, v[4:5] // expect: vmcnt(0) lgkmcnt(0) before def of v3
  s_waitcnt lgkmcnt(0)
  v_mov_b32 v6, v3 // expect: s_waitcnt vmcnt(0) before use of v3
  s_endpgm

kernel flat_in_threadgroup_split_mode, split=1
  flat_load_dword v2, v[4:5]
  s_waitcnt vmcnt(0)
  v_mov_b32 v6, v2
  s_endpgm

kernel cache_operations_count
  global_load_dword v1, v0, s[0:1]
  buffer_wbl2 sc1
  buffer_inv sc1
  s_waitcnt vmcnt(2)
  v_mov_b32 v2, v1
  s_endpgm

kernel overwrites
  ds_read_b32 v1, v0
  ds_read_b32 v1, v0 offset:4
  global_load_dword v1, v0, s[0:1] // expect: lgkmcnt(0) before def of v1
  global_load_dword v1, v0, s[0:1] offset:4
  s_waitcnt vmcnt(1)
  v_mov_b32 v2, v1 // expect: vmcnt(0) before use of v1
  s_load_dwordx2 s[6:7], s[0:1], 0
  s_load_dword s7, s[0:1], 8 // expect: lgkmcnt(0) before def of s7
  s_endpgm

kernel halves
  global_load_short_d16 v1, v0, s[0:1]
  global_load_short_d16_hi v1, v0, s[0:1] offset:2
  buffer_load_short_d16 v2, off, s[0:3], 0
  buffer_load_short_d16_hi v2, off, s[0:3], 0 offset:2
  s_waitcnt vmcnt(1)
  v_mov_b32 v3, v1
  v_mov_b32 v3, v2 // expect: vmcnt(0) before use of v2
  s_endpgm

kernel implicit_operands
  s_load_dwordx2 vcc, s[0:1], 0
  v_cndmask_b32 v1, v0, v0, vcc // expect: before use of vcc
  s_load_dword vcc_hi, s[0:1], 0
  s_cbranch_vccz 0 // expect: before use of vcc_hi
  s_load_dword vcc_lo, s[0:1], 0
  v_cmp_eq_u32 vcc, 0, v0 // expect: before def of vcc_lo
  ds_read_b32 v1, v0
  v_fmac_f32 v1, v0, v0 // expect: before use of v1
  ds_read_b32 v1, v0
  v_permlane32_swap_b32 v1, v2 // expect: before use of v1
  s_memtime s[6:7]
  buffer_load_dword v1, off, s[4:7], 0 // expect: before use of s[6:7]
  ds_read_b32 v21, v0
  v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[4:11], v[12:19], a[0:3], v20, v21 // expect: use of v21
  s_endpgm

kernel skipped_store_does_not_count
  global_load_dword v1, v0, s[0:1]
  s_setvskip s2, 0
  global_store_dword v0, v0, s[0:1]
  s_setvskip 0, 0
  s_waitcnt vmcnt(1)
  v_mov_b32 v2, v1 // expect: vmcnt(0) before use of v1
  s_endpgm

kernel skipped_together
  s_setvskip s2, 0
  global_load_dword v1, v0, s[0:1]
  global_store_dword v0, v0, s[0:1]
  s_setvskip 0, 0
  s_waitcnt vmcnt(1)
  v_mov_b32 v2, v1
  s_endpgm

kernel never_skipped
  global_load_dword v1, v0, s[0:1]
  s_mov_b32 s6, 2
  s_setvskip s6, 0
  global_store_dword v0, v0, s[0:1]
  s_waitcnt vmcnt(1)
  v_mov_b32 v2, v1
  s_endpgm

kernel known_index
  ds_read_b32 v12, v0
  s_mov_b32 s6, 2
  s_set_gpr_idx_on s6, gpr_idx(SRC0)
  v_mov_b32 v1, v12
  v_mov_b32 v1, v10 // expect: lgkmcnt(0) before use of v12
  s_set_gpr_idx_off
  s_endpgm

kernel unknown_index_above_every_load
  ds_read_b32 v5, v0
  s_set_gpr_idx_on s2, gpr_idx(SRC0,DST)
  v_mov_b32 v20, v10
  s_set_gpr_idx_off
  s_endpgm
