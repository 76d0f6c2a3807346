// Loads to LDS, and accesses left outstanding at a barrier.
// RUN: %verify %s
.include "Inputs/kernel.inc"

tile_kernel counted_loads
  s_mov_b32 m0, s6
  global_load_lds_dword v1, s[0:1]
  global_load_lds_dword v1, s[0:1] offset:512
  s_waitcnt vmcnt(1)
  ds_read_b32 v3, v1
  ds_read_b32 v3, v1 offset:1024
  ds_read2st64_b32 v[4:5], v1 offset1:2 // expect: vmcnt(0) before access to the bytes of a load
  s_endpgm

kernel three_dwords_leave_a_hole
  v_lshlrev_b32 v1, 4, v0
  s_mov_b32 m0, 0
  buffer_load_dwordx3 v1, s[0:3], 0 offen lds
  ds_write_b32 v1, v0 offset:12
  ds_write_b8 v1, v0 offset:11 // expect: vmcnt(0) before access
  s_endpgm

kernel masked_index
  v_and_b32 v1, 0xfc, v7
  s_mov_b32 m0, 256
  global_load_lds_dword v0, s[0:1]
  ds_read_b32 v3, v1
  ds_read_b32 v3, v1 offset:512
  ds_read_b32 v3, v1 offset:4 // expect: could not decide: missing s_waitcnt vmcnt(0) before access
  s_endpgm

kernel buffers_at_a_run_time_base
  v_lshl_add_u32 v1, v0, 2, s2
  s_add_u32 m0, s2, 256
  global_load_lds_dword v0, s[0:1]
  ds_read_b32 v3, v1
  ds_read_b32 v3, v1 offset:256 // expect: vmcnt(0) before access
  s_endpgm

tile_kernel wait_comes_after_the_barrier
  ds_write_b32 v1, v0
  s_barrier
  s_waitcnt lgkmcnt(0)
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel second_barrier_covers_it
  ds_write_b32 v1, v0
  s_barrier
  s_waitcnt lgkmcnt(0)
  s_barrier
  ds_read_b32 v3, v2
  s_endpgm

tile_kernel outstanding_at_two_barriers
  s_mov_b32 m0, s6
  global_load_lds_dword v1, s[0:1]
  s_barrier
  s_barrier
  ds_read_b32 v3, v2 // expect: vmcnt(0) before s_barrier
  s_endpgm

tile_kernel harmless_at_a_barrier
  ds_write_b32 v1, v0
  ds_read_b32 v3, v1 offset:512
  ds_add_u32 v1, v0 offset:1024
  ds_bpermute_b32 v4, v1, v0
  s_barrier
  ds_read_b32 v5, v1
  ds_read_b32 v6, v2 offset:512
  ds_add_u32 v2, v0 offset:1024
  s_endpgm

tile_kernel read_then_overwritten
  ds_read_b32 v3, v2
  ds_read_b32 v4, v2 offset:512
  s_barrier
  ds_write_b32 v1, v0 // expect: lgkmcnt(1) before s_barrier
  s_add_u32 m0, s6, 512
  global_load_lds_dword v1, s[0:1] // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel one_thread_writes
  v_cmp_eq_u32 vcc, 0, v0
  s_and_saveexec_b64 s[8:9], vcc
  s_cbranch_execz 1f
  ds_write_b32 v1, v0
1:
  s_or_b64 exec, exec, s[8:9]
  s_barrier
  v_mov_b32 v3, 0
  ds_read_b32 v4, v3 offset:4
  ds_read_b32 v4, v3 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel producer_and_consumer_waves
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 1f
  ds_write_b32 v1, v0
  s_barrier
  s_endpgm
1:
  s_barrier
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel lanes_keep_their_address
  v_add_u32 v3, 1024, v1
  v_cmp_gt_u32 vcc, 8, v0
  s_and_saveexec_b64 s[8:9], vcc
  v_mov_b32 v3, v1
  s_mov_b64 exec, s[8:9]
  s_add_u32 m0, s6, 1024
  global_load_lds_dword v1, s[0:1]
  ds_read_b32 v4, v3 // expect: vmcnt(0) before access
  s_endpgm

tile_kernel far_side_is_in_a_function
  ds_write_b32 v1, v0
  s_call_b64 s[30:31], meets_and_reads
  s_endpgm
meets_and_reads:
  s_barrier
  ds_read_b32 v3, v2 offset:512
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_setpc_b64 s[30:31]

.macro next_tile count
  s_add_u32 m0, s6, s7
  global_load_lds_dword v1, s[0:1]
  s_waitcnt vmcnt(\count)
  s_barrier
.endm

.macro end_of_tile
  s_waitcnt lgkmcnt(0)
  s_barrier
  s_sub_u32 s2, s2, 1
  s_cbranch_scc0 1b
  s_endpgm
.endm

tile_kernel double_buffer
  s_mov_b32 s7, 0
  next_tile 1
1:
  s_xor_b32 s7, s7, 512
  next_tile 1
  ds_read_b32 v3, v2
  v_xor_b32 v2, 512, v2
  end_of_tile

tile_kernel reader_forgets_to_swap
  s_mov_b32 s7, 0
  next_tile 1
1:
  s_xor_b32 s7, s7, 512
  next_tile 1
  ds_read_b32 v3, v2 // expect: vmcnt(0) before s_barrier
  end_of_tile

tile_kernel buffer_from_the_loop_counter
  s_mov_b32 s10, 0
1:
  s_and_b32 s11, s10, 3
  v_lshl_add_u32 v4, s11, 9, v2
  s_add_u32 s10, s10, 1
  s_lshl_b32 s7, s10, 9
  s_and_b32 s7, s7, 0x600
  next_tile 1
  ds_read_b32 v3, v4
  end_of_tile

tile_kernel ring_of_three
  s_mov_b32 s7, 0
1:
  v_add_u32 v4, s7, v2
  s_add_u32 s7, s7, 512
  s_cmp_eq_u32 s7, 1536
  s_cselect_b32 s7, 0, s7
  next_tile 1
  ds_read_b32 v3, v4
  end_of_tile

tile_kernel ring_wait_too_weak
  s_mov_b32 s7, 0
1:
  v_add_u32 v4, s7, v2
  s_add_u32 s7, s7, 512
  s_cmp_eq_u32 s7, 1536
  s_cbranch_scc0 2f
  s_mov_b32 s7, 0
2:
  next_tile 2
  ds_read_b32 v3, v4 // expect: vmcnt(1) before s_barrier
  end_of_tile

tile_kernel ring_wraps_by_a_branch
  s_mov_b32 s7, 0
  s_mov_b32 s10, 0
1:
  v_add_u32 v4, s7, v2
  s_add_u32 s7, s7, 512
  s_add_u32 s10, s10, 1
  s_cmp_eq_u32 s10, 3
  s_cbranch_scc0 2f
  s_mov_b32 s7, 0
  s_mov_b32 s10, 0
2:
  next_tile 1
  ds_read_b32 v3, v4
  end_of_tile

// A compiler lays out an if and its else one after the other, with a flag between them.
tile_kernel one_of_two_waits
  s_mov_b32 s10, 0
1:
  s_and_b32 s11, s10, 1
  v_lshl_add_u32 v4, s11, 9, v2
  s_add_u32 s10, s10, 1
  s_xor_b32 s11, s11, 1
  s_lshl_b32 s7, s11, 9
  s_add_u32 m0, s6, s7
  global_load_lds_dword v1, s[0:1]
  s_mov_b64 s[12:13], -1
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc0 2f
  s_waitcnt vmcnt(0)
  s_mov_b64 s[12:13], 0
2:
  s_andn2_b64 vcc, exec, s[12:13]
  s_cbranch_vccnz 3f
  s_waitcnt vmcnt(1)
3:
  s_barrier
  ds_read_b32 v3, v4
  end_of_tile

tile_kernel branch_skips_the_load_that_the_wait_counts
  s_mov_b32 m0, s6
  global_load_lds_dword v1, s[0:1]
  s_cbranch_scc1 1f
  global_load_lds_dword v1, s[0:1] offset:512
1:
  s_waitcnt vmcnt(1)
  ds_read_b32 v3, v1 // expect: vmcnt(0) before access to the bytes of a load to LDS
  s_endpgm

kernel address_crosses_lanes
  v_lshlrev_b32 v1, 2, v0
  v_add_u32 v2, 256, v1
  v_permlane32_swap_b32 v1, v2
  s_mov_b32 m0, 384
  global_load_lds_dword v0, s[0:1]
  ds_read_b32 v3, v1
  ds_read_b32 v3, v2 // expect: vmcnt(0) before access
  s_endpgm

tile_kernel pointer_creeps_into_the_load
  s_movk_i32 s7, 4096
1:
  next_tile 1
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt vmcnt(0)
  v_add_u32 v2, 64, v2
  end_of_tile

tile_kernel sixteen_bytes_a_lane
  s_lshl_b32 m0, s6, 2
  global_load_lds_dwordx4 v1, s[0:1]
  s_barrier
  v_lshlrev_b32 v3, 4, v0
  ds_read_b128 v[4:7], v3 offset:2048
  v_mov_b32 v3, 2044
  v_cmp_gt_u32 vcc, 64, v0
  s_mov_b64 exec, vcc
  ds_read_u8 v8, v3 offset:4
  ds_read_u8 v8, v3 offset:3 // expect: vmcnt(0) before s_barrier
  s_endpgm

tile_kernel saturated_write_has_landed
  ds_write_b32 v1, v0
  .rept 15
  ds_write_b32 v1, v0 offset:512
  .endr
  s_barrier
  ds_read_b32 v3, v2
  ds_read_b32 v3, v2 offset:512 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel skipped_load_does_not_age_the_tile
  s_mov_b32 m0, s6
  global_load_lds_dword v1, s[0:1]
  s_setvskip s2, 0
  global_load_lds_dword v1, s[0:1] offset:512
  s_setvskip 0, 0
  s_waitcnt vmcnt(1)
  s_barrier
  ds_read_b32 v3, v2 // expect: vmcnt(0) before s_barrier
  s_endpgm

tile_kernel address_is_cleared_and_merged
  v_xor_b32 v3, v7, v7
  v_bfi_b32 v3, 63, v3, v2
  ds_write_b32 v1, v0
  s_barrier
  ds_read_b32 v4, v3 offset:512
  ds_read_b32 v4, v3 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel atomics_whose_order_matters
  ds_add_u32 v1, v0
  ds_add_u32 v1, v0 offset:512
  ds_wrxchg_rtn_b32 v4, v1, v0 offset:1024
  s_barrier
  ds_sub_u32 v2, v0
  ds_max_u32 v2, v0 // expect: lgkmcnt(2) before s_barrier
  ds_add_rtn_u32 v3, v2, v0 offset:512 // expect: lgkmcnt(1) before s_barrier
  ds_wrxchg_rtn_b32 v5, v2, v0 offset:1024 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

// Each thread touches only its own word, if the base in s8 is the same in both waves.
.macro write_at_a_base
  s_waitcnt lgkmcnt(0)
  v_add_u32 v4, s8, v1
  ds_write_b32 v4, v0
  s_barrier
.endm

tile_kernel base_is_computed_from_an_argument
  s_load_dword s8, s[0:1], 0
  s_waitcnt lgkmcnt(0)
  s_mul_i32 s8, s8, s2
  write_at_a_base
  ds_read_b32 v3, v4
  s_endpgm

tile_kernel each_wave_loads_its_own_base
  s_load_dword s8, s[0:1], s6
  write_at_a_base
  ds_read_b32 v3, v4 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel each_wave_draws_its_own_base
  s_atomic_add s8, s[0:1], 0 glc
  write_at_a_base
  ds_read_b32 v3, v4 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

kernel sixteen_loads_in_a_loop
  v_lshlrev_b32 v1, 2, v0
  s_mov_b32 s8, 0
1:
  s_mov_b32 m0, s8
  s_bitset1_b32 m0, 12
  global_load_lds_dword v1, s[0:1]
  s_add_u32 s8, s8, 256
  s_cmp_lt_u32 s8, 4096
  s_cbranch_scc1 1b
  s_waitcnt vmcnt(1)
  ds_read_b32 v2, v1 offset:4096+14*256
  ds_read_b32 v2, v1 offset:4096+15*256 // expect: vmcnt(0) before access
  s_endpgm

kernel first_lane_is_parked_far_away
  s_mov_b32 m0, 0
  global_load_lds_dword v0, s[0:1]
  v_lshlrev_b32 v1, 2, v0
  v_mov_b32 v2, 0x80000000
  v_cmp_ne_u32 vcc, 0, v0
  v_cndmask_b32 v1, v2, v1, vcc
  ds_read_b32 v3, v1 offset:256
  ds_read_b32 v3, v1 // expect: vmcnt(0) before access
  s_endpgm

// Four waves of 64 x 2 x 2 threads, which are told only their x.
kernel other_dimensions_are_not_given, 64, declared=2
  v_lshlrev_b32 v1, 2, v0
  ds_add_u32 v1, v0
  s_barrier
  ds_read_b32 v3, v1 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel atomics_of_two_types
  s_mov_b64 s[8:9], src_shared_base
  v_mov_b32 v4, v2
  v_mov_b32 v5, s9
  ds_min_u32 v1, v0
  ds_add_u32 v1, v0 offset:512
  s_barrier
  flat_atomic_umin v[4:5], v0
  ds_min_i32 v2, v0 // expect: lgkmcnt(1) before s_barrier
  ds_add_f32 v2, v0 offset:512 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

// Each turn of the outer loop reads one buffer word by word, while the other loads.
.macro read_words_until bytes
  s_mov_b32 s7, 0
1:
  s_mov_b32 s8, s7
  s_xor_b32 s7, s7, 2048
  next_tile 1
  s_mov_b32 s9, 0
2:
  s_add_u32 s10, s8, s9
  v_mov_b32 v4, s10
  s_add_u32 s9, s9, 4
  s_cmp_eq_u32 s9, \bytes
.endm

tile_kernel long_inner_loop
  read_words_until 2048
  ds_read_b32 v3, v4
  s_cbranch_scc0 2b
  end_of_tile

tile_kernel long_inner_loop_reads_a_word_too_many
  read_words_until 2052
  ds_read_b32 v3, v4 // expect: vmcnt(0) before
  s_cbranch_scc0 2b
  end_of_tile

kernel unknown_address_is_negative
  v_sub_u32 v2, 0, v7
  s_mov_b32 m0, 0
  global_load_lds_dword v0, s[0:1]
  ds_read_b32 v3, v2 offset:1020 // expect: could not decide: missing s_waitcnt vmcnt(0) before
  s_endpgm

kernel high_bits_of_m0_are_no_address
  s_mov_b32 m0, 0x1000000
  global_load_lds_dword v0, s[0:1]
  s_mov_b32 m0, 0x10000
  ds_read_addtid_b32 v3 // expect: vmcnt(0) before access
  s_endpgm

// Wave 1 has no active lane, and so reads the 0 that its first lane has kept.
tile_kernel first_lane_of_none
  v_mov_b32 v5, 0
  v_and_b32 v6, 255, v1
  v_cmpx_gt_u32 vcc, 64, v0
  v_mov_b32 v5, 1024
  v_readfirstlane_b32 s7, v5
  s_mov_b64 exec, -1
  s_mov_b32 m0, s7
  global_load_lds_dword v1, s[0:1]
  ds_read_b32 v3, v6 // expect: vmcnt(0) before access
  s_endpgm
