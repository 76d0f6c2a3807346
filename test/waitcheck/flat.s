// FLAT accesses, whose pointers may lead into LDS.
// RUN: %verify %s
.include "Inputs/kernel.inc"

kernel flat_pointer_into_lds
  s_mov_b64 s[8:9], src_shared_base
  v_lshlrev_b32 v4, 2, v0
  v_mov_b32 v5, s9
  s_mov_b32 m0, 0
  global_load_lds_dword v4, s[0:1]
  flat_load_dword v8, v[6:7]
  flat_load_dword v9, v[4:5] offset:256
  flat_load_dword v10, v[4:5] // expect: vmcnt(0) before access
  s_endpgm

tile_kernel flat_store_at_a_barrier
  s_mov_b64 s[8:9], src_shared_base
  v_mov_b32 v4, v1
  v_mov_b32 v5, s9
  flat_store_dword v[4:5], v0
  s_waitcnt vmcnt(0)
  s_barrier
  ds_read_b32 v3, v2 offset:512
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel flat_load_at_a_barrier
  s_mov_b64 s[8:9], src_shared_base
  v_mov_b32 v4, v1
  v_mov_b32 v5, s9
  flat_load_dword v6, v[4:5]
  s_waitcnt lgkmcnt(0)
  s_barrier
  ds_write_b32 v2, v0
  s_waitcnt lgkmcnt(0)
  s_barrier
  flat_load_dword v7, v[4:5]
  s_barrier
  ds_write_b32 v2, v0 // expect: s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel flat_pointer_is_a_wide_sum
  s_mov_b64 s[8:9], src_shared_base
  v_mov_b32 v4, v1
  v_mov_b32 v5, 0
  v_lshl_add_u64 v[4:5], v[4:5], 0, s[8:9]
  flat_store_dword v[4:5], v0
  s_barrier
  ds_read_b32 v3, v2 offset:512
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel flat_pointer_takes_a_carry
  s_mov_b64 s[8:9], src_shared_base
  v_mov_b32 v5, s9
  v_add_co_u32 v4, vcc, s8, v1
  v_addc_co_u32 v5, vcc, 0, v5, vcc
  flat_store_dword v[4:5], v0
  s_barrier
  ds_read_b32 v3, v2 offset:512
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

// s9 is the high half of a pointer into LDS, and v4 the low half.
.macro flat_kernel name
  tile_kernel \name
  s_mov_b64 s[8:9], src_shared_base
  v_mov_b32 v4, v1
.endm

.macro store_through_v4
  s_waitcnt vmcnt(0) lgkmcnt(0)
  flat_store_dword v[4:5], v0
  s_barrier
.endm

flat_kernel pointer_is_an_argument
  s_load_dwordx2 s[10:11], s[0:1], 0
  v_mov_b32 v5, s9
  ds_write_b32 v1, v5 offset:512
  s_waitcnt lgkmcnt(0)
  v_mov_b64 v[4:5], s[10:11]
  store_through_v4
  ds_read_b32 v3, v2
  s_endpgm

flat_kernel loaded_pointer_where_none_into_lds_is_stored
  v_mov_b32 v5, s9
  flat_store_dword v[4:5], v0 offset:512
  global_load_dwordx2 v[4:5], v1, s[0:1]
  store_through_v4
  ds_read_b32 v3, v2
  s_endpgm

flat_kernel pointer_passes_through_memory
  v_mov_b32 v5, s9
  ds_write_b32 v1, v5 offset:512
  ds_read_b32 v5, v1 offset:512
  store_through_v4
  ds_read_b32 v3, v2 offset:1024
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

flat_kernel pointer_is_one_of_two
  s_cmp_eq_u32 s2, 0
  s_cselect_b32 s9, s9, s3
  v_mov_b32 v5, s9
  store_through_v4
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

flat_kernel pointer_is_spilled_to_a_lane
  v_writelane_b32 v8, s9, 3
  v_readlane_b32 s10, v8, 3
  v_mov_b32 v5, s10
  store_through_v4
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

flat_kernel some_lanes_keep_their_pointer
  v_mov_b32 v5, s9
  s_and_saveexec_b64 s[10:11], s[2:3]
  v_mov_b32 v5, s4
  s_mov_b64 exec, s[10:11]
  store_through_v4
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

flat_kernel pointer_comes_from_a_function
  s_call_b64 s[30:31], makes_pointer
  store_through_v4
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm
makes_pointer:
  v_mov_b32 v5, s9
  s_setpc_b64 s[30:31]

flat_kernel pointer_survives_a_conditional_move
  s_cmp_eq_u32 s2, 0
  s_cmov_b64 s[8:9], s[0:1]
  v_mov_b32 v5, s9
  store_through_v4
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm
