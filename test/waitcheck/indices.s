// Register indices that follow from the wave's number, from a mask or from constants.
// RUN: %verify %s
.include "Inputs/kernel.inc"

// The index is 0, 4, 8 or 12.
.macro index_by_wave name, pending
  kernel \name, 256
  ds_read_b32 \pending, v0
  v_lshrrev_b32 v1, 6, v0
  v_readfirstlane_b32 s7, v1
  s_mul_i32 s7, s7, 4
  s_set_gpr_idx_on s7, gpr_idx(SRC0)
.endm

index_by_wave past_the_last_wave, v26
  v_mov_b32 v1, v10
  s_endpgm

index_by_wave between_two_waves, v15
  v_mov_b32 v1, v10
  s_endpgm

index_by_wave reached_by_the_last_wave, v22
  v_mov_b32 v1, v10 // expect: lgkmcnt(0) before use of v22
  s_endpgm

kernel masked_index
  ds_read_b32 v14, v0
  s_and_b32 s7, s2, 3
  s_set_gpr_idx_on s7, gpr_idx(DST)
  v_mov_b32 v10, 0
  v_mov_b32 v11, 0 // expect: not fully checked: indexed registers
  s_endpgm

kernel index_is_changed
  ds_read_b32 v14, v0
  s_set_gpr_idx_on 0, gpr_idx(SRC0)
  s_set_gpr_idx_idx 5
  v_mov_b32 v1, v10
  s_set_gpr_idx_idx 4
  v_mov_b32 v1, v10 // expect: lgkmcnt(0) before use of v14
  s_endpgm

kernel scalar_indices
  s_load_dword s20, s[0:1], 0
  s_load_dword s22, s[0:1], 0
  s_mov_b32 m0, 3
  s_movrels_b32 s6, s16
  s_movreld_b32 s16, s6
  s_movrels_b64 s[6:7], s[14:15]
  s_movrels_b32 s6, s17 // expect: lgkmcnt(0) before use of s20
  s_movreld_b32 s19, s6 // expect: lgkmcnt(0) before def of s22
  s_endpgm

kernel index_moves_on_in_a_loop
  global_load_dword v5, v0, s[0:1]
  s_mov_b32 s8, 0
  s_set_gpr_idx_on s8, gpr_idx(SRC0)
1:
  v_add_u32 v10, v4, v10 // expect: vmcnt(0) before use of v5
  s_add_u32 m0, m0, 1
  s_add_u32 s8, s8, 1
  s_cmp_lt_u32 s8, 4
  s_cbranch_scc1 1b
  s_set_gpr_idx_off
  s_endpgm
