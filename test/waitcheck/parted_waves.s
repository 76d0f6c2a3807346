// Waves that meet at barriers in different code. In each pair of kernels the first is right.
// RUN: %verify %s
.include "Inputs/kernel.inc"

.macro again counter, label
  s_sub_u32 s\counter, s\counter, 1
  s_cmp_lg_u32 s\counter, 0
  s_cbranch_scc1 \label
.endm

// Wave 0 writes a tile in each turn, and wave 1 reads it.
.macro producer
  s_mov_b32 s10, s2
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 2f
1:
.endm

.macro consumer count
  s_waitcnt lgkmcnt(0)
  s_barrier
  s_barrier
  again 2, 1b
  ds_write_b32 v1, v0 offset:512
  s_endpgm
2:
  s_barrier
  ds_read_b32 v3, v2
  ds_read_b32 v4, v2 offset:1024
  s_waitcnt lgkmcnt(\count)
  s_barrier
  again 10, 2b
  s_endpgm
.endm

tile_kernel read_is_done_before_the_next_turn
  producer
  ds_write_b32 v1, v0
  consumer 1
tile_kernel next_turn_overwrites_it
  producer
  ds_write_b32 v1, v0 // expect: lgkmcnt(1) before s_barrier
  consumer 2

// Wave 0 leaves a write outstanding in each turn. Only after its own loop does wave 1 read.
.macro write_in_a_loop drains
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 2f
1:
  s_waitcnt lgkmcnt(0)
  ds_write_b32 v1, v0
  s_barrier
  .if \drains
  s_waitcnt lgkmcnt(0)
  .endif
  again 2, 1b
  s_barrier
  s_endpgm
2:
  s_barrier
  again 2, 2b
  s_barrier
.endm

tile_kernel both_loops_end_together
  write_in_a_loop 1
  ds_read_b32 v3, v2
  s_endpgm

tile_kernel last_write_is_still_outstanding
  write_in_a_loop 0
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

// Wave 1 runs one barrier behind wave 0, in the same loop.
.macro ping_pong
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc1 1f
  s_barrier
1:
.endm

.macro ping_pong_rest count
  s_waitcnt lgkmcnt(0)
  s_barrier
  ds_write_b32 v1, v0
  s_waitcnt lgkmcnt(\count)
  s_barrier
  again 2, 1b
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 2f
  s_barrier
2:
  s_endpgm
.endm

tile_kernel ping_pong_drains
  ping_pong
  ds_read_b32 v3, v2 offset:512
  ping_pong_rest 1

// Its reader is two barriers on, where the write has retired. In step, the two would conflict.
tile_kernel one_barrier_apart
  ping_pong
  ds_read_b32 v3, v2
  ping_pong_rest 1

tile_kernel one_barrier_apart_and_read_too_soon
  ping_pong
  s_waitcnt lgkmcnt(0)
  s_barrier
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  ds_write_b32 v1, v0 offset:512
  s_waitcnt lgkmcnt(0)
  ds_write_b32 v1, v0
  s_barrier
  again 2, 1b
  s_endpgm

// Which waves write is a matter of data.
.macro load_role address
  global_load_dword v5, \address, s[0:1]
  s_waitcnt vmcnt(0)
  v_readfirstlane_b32 s7, v5
  s_cmp_eq_u32 s7, 0
  s_cbranch_scc0 1f
  ds_write_b32 v1, v0
.endm

tile_kernel all_waves_have_one_role
  v_mov_b32 v4, 0
  load_role v4
  s_barrier
  s_endpgm
1:
  s_barrier
  ds_read_b32 v3, v2
  s_endpgm

tile_kernel each_wave_loads_its_role
  load_role v1
  s_barrier
  s_endpgm
1:
  s_barrier
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

.macro readers_are_those_that_did_not_write
1:
  s_barrier
  s_cmp_eq_u32 s7, 0
  s_cbranch_scc1 2f
.endm

tile_kernel all_write_or_all_read
  v_mov_b32 v4, 0
  load_role v4
  readers_are_those_that_did_not_write
  ds_read_b32 v3, v2
2:
  s_endpgm

tile_kernel some_write_and_the_others_read
  load_role v1
  readers_are_those_that_did_not_write
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
2:
  s_endpgm

tile_kernel one_wave_has_its_barrier_in_a_function
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 1f
  ds_write_b32 v1, v0
  s_call_b64 s[30:31], meets
  s_endpgm
1:
  s_barrier
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm
meets:
  s_barrier
  s_setpc_b64 s[30:31]

// Wave 0 writes if s2 is zero, and wave 1 reads if another value is not. Both test it in s9.
.macro each_tests_a_flag flag
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 2f
  s_mov_b32 s9, s2
  s_cmp_eq_u32 s9, 0
  s_cbranch_scc0 1f
  ds_write_b32 v1, v0
  s_barrier
  s_endpgm
1:
  s_barrier
  s_endpgm
2:
  s_mov_b32 s9, \flag
  s_cmp_eq_u32 s9, 0
  s_cbranch_scc0 3f
  s_barrier
  s_endpgm
3:
  s_barrier
.endm

tile_kernel both_test_the_same_flag
  each_tests_a_flag s2
  ds_read_b32 v3, v2
  s_endpgm

tile_kernel one_register_holds_two_flags
  each_tests_a_flag s3
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

.macro loop_from start
  s_add_u32 s8, \start, s2
1:
  s_barrier
.endm

.macro write_after_the_loop
  s_waitcnt lgkmcnt(0)
  s_barrier
  s_add_u32 s8, s8, 256
  s_cmp_lt_u32 s8, s3
  s_cbranch_scc1 1b
  ds_write_b32 v1, v0
  s_barrier
  s_endpgm
.endm

tile_kernel waves_leave_a_loop_together
  loop_from 0
  ds_read_b32 v3, v2
  write_after_the_loop

tile_kernel one_wave_leaves_a_turn_earlier
  loop_from s6
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  write_after_the_loop

.macro optional_barriers
  .rept 60
  s_mul_i32 s2, s2, s3
  s_bitcmp1_b32 s2, 9
  s_cbranch_scc1 1f
  s_barrier
1:
  .endr
.endm

tile_kernel too_many_ways_to_meet
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 2f
  optional_barriers
  ds_write_b32 v1, v0
  s_barrier
  s_endpgm
2:
  optional_barriers
  s_barrier
  ds_read_b32 v3, v2 offset:512
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

// The role is a flag that each wave has set on its own path.
tile_kernel flag_is_set_by_one_wave
  s_cmp_eq_u32 s6, 0
  s_mov_b32 s9, 0
  s_cbranch_scc1 1f
  s_add_u32 s9, s9, 1
1:
  s_cmp_eq_u32 s9, s2
  s_cbranch_scc0 2f
  ds_write_b32 v1, v0
  s_barrier
  s_endpgm
2:
  s_barrier
  ds_read_b32 v3, v2 // expect: lgkmcnt(0) before s_barrier
  s_endpgm

// Wave 0 leaves a write outstanding in each turn, and wave 1 reads after its own loop.
.macro two_loops limit, step
  s_mov_b32 s10, 0
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 2f
  s_lshr_b32 s8, s2, 6
1:
  ds_write_b32 v1, v0
  s_barrier
  s_waitcnt lgkmcnt(0)
  s_addk_i32 s10, 1
  s_cmp_lt_u32 s10, s8
  s_cbranch_scc1 1b
  s_barrier
  s_endpgm
2:
  s_lshr_b32 s9, \limit, 6
  s_mov_b32 s11, 0
3:
  s_add_u32 s11, s11, \step
  s_cmp_le_u32 s9, s11
  s_barrier
  s_cbranch_scc0 3b
  s_barrier
.endm

tile_kernel loops_count_alike_in_other_registers
  two_loops s2, 1
  ds_read_b32 v3, v2
  s_endpgm

tile_kernel loops_have_two_limits
  two_loops s3, 1
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

tile_kernel loops_have_two_steps
  two_loops s2, 2
  ds_read_b32 v3, v2 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm

// Both waves load, and only wave 0 waits.
tile_kernel only_the_waited_share_is_read
  s_mov_b32 m0, s6
  global_load_lds_dword v1, s[0:1]
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 1f
  s_waitcnt vmcnt(0)
1:
  s_barrier
  v_and_b32 v4, 255, v1
  ds_read_b32 v3, v4
  ds_read_b32 v3, v4 offset:256 // expect: vmcnt(0) before s_barrier
  s_endpgm

tile_kernel barrier_is_behind_mutual_recursion
  s_call_b64 s[30:31], meets_and_recurs
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc0 1f
  v_mov_b32 v4, 0
  ds_write_b32 v4, v0
  s_call_b64 s[32:33], only_recurs
  s_endpgm
1:
  s_barrier
  v_mov_b32 v4, 0
  ds_read_b32 v3, v4 // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_endpgm
meets_and_recurs:
  s_barrier
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc1 2f
  s_call_b64 s[32:33], only_recurs
2:
  s_setpc_b64 s[30:31]
only_recurs:
  s_call_b64 s[30:31], meets_and_recurs
  s_setpc_b64 s[32:33]
