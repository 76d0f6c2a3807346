// Values that may look the same in all waves. If the waves branch apart on one, wave 1 reads what
// wave 0 has left outstanding.
// RUN: %verify %s
.include "Inputs/kernel.inc"

// An if and its else on loaded data. EXEC is whole again only after the last instruction.
.macro masked_region restores=1
  v_mov_b32 v6, 0
  global_load_dword v5, v1, s[0:1]
  s_waitcnt vmcnt(0)
  v_cmp_eq_u32 vcc, 0, v5
  s_and_saveexec_b64 s[8:9], vcc
  s_xor_b64 s[8:9], exec, s[8:9]
  v_mov_b32 v6, 1
  s_andn2_saveexec_b64 s[8:9], s[8:9]
  v_mov_b32 v7, 1
  .if \restores
  s_or_b64 exec, exec, s[8:9]
  .endif
.endm

.macro write_unless_vccz
  s_cbranch_vccz 1f
  ds_write_b32 v1, v0
  s_barrier
  s_endpgm
1:
  s_barrier
.endm

tile_kernel branch_on_an_argument_after_a_masked_region
  masked_region
  v_cmp_eq_u32 vcc, s2, 0
  write_unless_vccz
  ds_read_b32 v3, v2
  s_endpgm

tile_kernel branch_within_a_masked_region
  masked_region 0
  v_cmp_eq_u32 vcc, s2, 0
  write_unless_vccz
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel branch_on_a_constant_that_some_lanes_were_given
  masked_region
  v_cmp_eq_u32 vcc, 1, v6
  write_unless_vccz
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel branch_on_a_spilled_register, ".amdhsa_enable_private_segment 1"
  scratch_store_dword off, v0, s4
  scratch_load_dword v5, off, s4
  s_waitcnt vmcnt(0)
  v_cmp_gt_u32 vcc, 64, v5
  write_unless_vccz
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

.macro write_if_s7_is_zero
  s_cmp_eq_u32 s7, 0
  s_cbranch_scc0 1f
  ds_write_b32 v1, v0
  s_barrier
  s_endpgm
1:
  s_barrier
.endm

tile_kernel conditional_move
  s_mov_b32 s7, s6
  s_cmp_eq_u32 s2, 0
  s_cmov_b32 s7, 0
  write_if_s7_is_zero
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel write_of_one_byte
  v_mov_b32 v5, v1
  v_mov_b32_sdwa v5, s2 dst_sel:BYTE_0 dst_unused:UNUSED_PRESERVE
  v_readfirstlane_b32 s7, v5
  write_if_s7_is_zero
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel load_of_one_half
  v_mov_b32 v4, 0
  v_mov_b32 v5, v1
  global_load_short_d16_hi v5, v4, s[0:1]
  s_waitcnt vmcnt(0)
  v_readfirstlane_b32 s7, v5
  write_if_s7_is_zero
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel indexed_write
  s_mov_b32 s7, s6
  s_mov_b32 m0, s2
  s_movreld_b32 s4, s2
  write_if_s7_is_zero
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel number_of_the_wave
  s_and_b32 s7, ttmp11, 0x3f
  write_if_s7_is_zero
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel flag_of_the_first_wave, ".amdhsa_system_sgpr_workgroup_info 1"
  s_lshr_b32 s7, s3, 31
  write_if_s7_is_zero
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel exec_is_zero
  v_cmp_gt_u32 vcc, 64, v0
  s_and_saveexec_b64 s[8:9], vcc
  s_mov_b32 s7, src_execz
  s_mov_b64 exec, s[8:9]
  write_if_s7_is_zero
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

kernel count_of_lanes, 96
  v_lshlrev_b32 v1, 2, v0
  v_xor_b32 v2, 256, v1
  s_mov_b64 s[8:9], exec
  s_bcnt0_i32_b64 s7, s[8:9]
  write_if_s7_is_zero
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel count_of_lanes_in_whole_waves
  s_bcnt0_i32_b64 s7, exec
  write_if_s7_is_zero
  ds_read_b32 v3, v2
  s_endpgm

tile_kernel base_is_kept_by_a_conditional_move
  s_add_u32 s6, s6, s3
  s_cmp_eq_u32 s2, 0
  s_cmov_b32 s6, s4
  v_mov_b32 v4, s6
  ds_write_b32 v4, v0 offset:256
  s_barrier
  ds_read_b32 v3, v4 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

kernel some_lane_is_above_a_bound, 96
  v_lshlrev_b32 v1, 2, v0
  v_xor_b32 v2, 256, v1
  v_mbcnt_lo_u32_b32 v4, -1, 0
  v_mbcnt_hi_u32_b32 v4, -1, v4
  v_cmp_lt_u32 vcc, s2, v4
  write_unless_vccz
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

kernel some_lane_is_absent, 128, declared=0
  v_lshlrev_b32 v1, 2, v0
  v_xor_b32 v2, 256, v1
  s_not_b64 vcc, exec
  write_unless_vccz
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm
