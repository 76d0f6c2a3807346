// Epilogues that pick their buffer from the trip count, and tests of a count that follow from each
// other. In each pair of kernels the first is right.
// RUN: %verify %s
.include "Inputs/kernel.inc"

// Starts a load to a buffer, and waits for the one before.
.macro prefetch buffer
  s_add_u32 m0, s6, 512 * \buffer
  global_load_lds_dword v1, s[0:1]
  s_waitcnt vmcnt(1)
.endm

// After n turns, where s2 is n times the step but for a part of the last, buffer n % buffers loads.
.macro ring buffers, step=1, guard=i32
  s_cmp_lt_\guard s2, 1
  s_cbranch_scc1 9f
  s_mov_b32 s10, 0
1:
  .set turn, 1
  .rept \buffers
  prefetch (turn % \buffers)
  s_add_u32 s10, s10, \step
  s_cmp_lt_i32 s10, s2
  s_cbranch_scc0 2f
  .set turn, turn + 1
  .endr
  s_branch 1b
9:
  s_endpgm
2:
.endm

.macro unless_s11_is value
  s_cmp_eq_u32 s11, \value
  s_cbranch_scc0 3f
.endm

tile_kernel branch_on_parity
  ring 2
  s_and_b32 s11, s2, 1
  unless_s11_is 1
  ds_read_b32 v3, v1
  s_endpgm
3:
  ds_read_b32 v3, v1 offset:512
  s_endpgm

tile_kernel branch_on_the_wrong_parity
  ring 2
  s_and_b32 s11, s2, 1
  unless_s11_is 1
  ds_read_b32 v3, v1 offset:512 // expect: vmcnt(0) before access
3:
  s_endpgm

// The loop takes a count of 2^31 for negative, and so ends after one turn.
tile_kernel guard_lets_a_huge_count_through
  ring 2, guard=u32
  s_and_b32 s11, s2, 1
  unless_s11_is 0
  ds_read_b32 v3, v1 offset:512 // expect: could not decide: missing s_waitcnt vmcnt(0)
3:
  s_endpgm

tile_kernel address_from_parity
  ring 2
  s_add_u32 s11, s2, 1
  s_and_b32 s11, s11, 1
  v_lshl_add_u32 v2, s11, 9, v1
  ds_read_b32 v3, v2
  s_endpgm

tile_kernel address_from_the_wrong_parity
  ring 2
  s_and_b32 s11, s2, 1
  v_lshl_add_u32 v2, s11, 9, v1
  ds_read_b32 v3, v2 // expect: vmcnt(0) before access
  s_endpgm

tile_kernel tiles_rounded_up
  ring 2, 64
  s_add_u32 s11, s2, 63
  s_lshr_b32 s11, s11, 6
  s_bitcmp1_b32 s11, 0
  s_cbranch_scc0 3f
  ds_read_b32 v3, v1
3:
  s_endpgm

tile_kernel tiles_rounded_down
  ring 2, 64
  s_lshr_b32 s11, s2, 6
  s_and_b32 s11, s11, 1
  unless_s11_is 1
  ds_read_b32 v3, v1 // expect: could not decide: missing s_waitcnt vmcnt(0) before access
3:
  s_endpgm

.macro remainder_by_multiplier factor=0xaaaaaaab, shift=1
  s_mul_hi_u32 s11, s2, \factor
  s_lshr_b32 s11, s11, \shift
  s_mul_i32 s11, s11, 3
  s_sub_u32 s11, s2, s11
.endm

tile_kernel ring_of_three
  ring 3
  remainder_by_multiplier
  unless_s11_is 2
  ds_read_b32 v3, v1
  ds_read_b32 v3, v1 offset:512
3:
  s_endpgm

tile_kernel ring_of_three_reads_the_last_load
  ring 3
  remainder_by_multiplier
  unless_s11_is 2
  ds_read_b32 v3, v1 offset:1024 // expect: vmcnt(0) before access
3:
  s_endpgm

// This multiplier is right for all numbers below 2^31, and not for all above.
tile_kernel remainder_is_wrong_for_large_counts
  ring 3
  remainder_by_multiplier 0xaaaaaaac
  unless_s11_is 1
  ds_read_b32 v3, v1 // expect: could not decide: missing s_waitcnt vmcnt(0) before access
3:
  s_endpgm

// The estimate of the quotient is never too large, and is one too small at most.
.macro remainder_by_reciprocal corrected
  v_cvt_f32_u32 v4, 3
  v_rcp_iflag_f32 v4, v4
  v_mul_f32 v4, 0x4f7ffffe, v4
  v_cvt_u32_f32 v4, v4
  v_mul_lo_u32 v5, v4, -3
  v_mul_hi_u32 v5, v4, v5
  v_add_u32 v4, v4, v5
  v_mul_hi_u32 v4, s2, v4
  .if \corrected
  v_mul_lo_u32 v5, v4, 3
  v_sub_u32 v5, s2, v5
  v_add_u32 v6, 1, v4
  v_cmp_le_u32 vcc, 3, v5
  v_cndmask_b32 v4, v4, v6, vcc
  .endif
  v_readfirstlane_b32 s11, v4
  s_mul_i32 s11, s11, 3
  s_sub_u32 s11, s2, s11
.endm

tile_kernel divides_by_a_reciprocal
  ring 3
  remainder_by_reciprocal 1
  s_cmp_eq_u32 s11, 0
  s_cbranch_scc1 3f
  ds_read_b32 v3, v1
3:
  s_endpgm

tile_kernel remainder_is_three_for_multiples_of_three
  ring 3
  remainder_by_reciprocal 0
  s_cmp_eq_u32 s11, 0
  s_cbranch_scc1 3f
  ds_read_b32 v3, v1 // expect: could not decide: missing s_waitcnt vmcnt(0) before access
3:
  s_endpgm

.macro count_down
  s_mov_b32 s10, s2
1:
  prefetch 1
  s_sub_u32 s10, s10, 1
  s_cmp_eq_u32 s10, 0
  s_cbranch_scc1 2f
  prefetch 0
  s_sub_u32 s10, s10, 1
  s_cmp_eq_u32 s10, 0
  s_cbranch_scc0 1b
2:
  s_and_b32 s11, s2, 1
  unless_s11_is 0
.endm

tile_kernel counts_down
  count_down
  ds_read_b32 v3, v1 offset:512
3:
  s_endpgm

tile_kernel counts_down_and_reads_the_last_load
  count_down
  ds_read_b32 v3, v1 // expect: vmcnt(0) before access
3:
  s_endpgm

// Turn i loads buffer (i + 1) % 3, and reads buffer (i + lag) % 3.
.macro ring_by_remainder lag
  s_mov_b32 s10, 0
1:
  s_add_u32 s2, s10, 1
  remainder_by_multiplier
  s_lshl_b32 s11, s11, 9
  s_add_u32 m0, s6, s11
  global_load_lds_dword v1, s[0:1]
  s_waitcnt vmcnt(1)
  s_add_u32 s2, s10, \lag
  remainder_by_multiplier
  v_lshl_add_u32 v2, s11, 9, v1
  s_add_u32 s10, s10, 1
  s_cmp_lt_i32 s10, s3
.endm

tile_kernel buffer_by_remainder
  ring_by_remainder 0
  ds_read_b32 v3, v2
  s_cbranch_scc1 1b
  s_endpgm

tile_kernel buffer_by_remainder_is_still_loading
  ring_by_remainder 4
  ds_read_b32 v3, v2 // expect: vmcnt(0) before access
  s_cbranch_scc1 1b
  s_endpgm

// It loads only if `ahead` more turns follow, and each turn begins by waiting.
.macro guarded_prefetch ahead
  s_mov_b32 s10, 0
1:
  s_waitcnt vmcnt(0)
  s_add_u32 s11, s10, \ahead
  s_cmp_lt_u32 s11, s2
  s_cbranch_scc0 2f
  global_load_dword v1, v0, s[0:1]
2:
  s_add_u32 s10, s10, 1
  s_cmp_lt_u32 s10, s2
  s_cbranch_scc1 1b
.endm

kernel last_turn_loads_nothing
  guarded_prefetch 1
  v_mov_b32 v1, 0
  s_endpgm

kernel last_turn_loads
  guarded_prefetch 0
  v_mov_b32 v1, 0 // expect: vmcnt(0) before def of v1
  s_endpgm

.macro load_above_four_and_wait_above bound, type=i32
  s_cmp_gt_\type s2, 4
  s_cbranch_scc0 1f
  ds_read_b32 v1, v0
1:
  s_cmp_gt_i32 s2, \bound
  s_cbranch_scc0 2f
  s_waitcnt lgkmcnt(0)
2:
.endm

kernel one_test_implies_the_other
  load_above_four_and_wait_above 2
  v_mov_b32 v1, 0
  s_endpgm

kernel five_slips_through
  load_above_four_and_wait_above 5
  v_mov_b32 v1, 0 // expect: lgkmcnt(0) before def of v1
  s_endpgm

kernel negative_numbers_slip_through
  load_above_four_and_wait_above 2, u32
  v_mov_b32 v1, 0 // expect: lgkmcnt(0) before def of v1
  s_endpgm

.macro load_and_store_in_a_loop turns
  global_load_dword v1, v0, s[0:1]
  s_mov_b32 s8, 0
1:
  global_store_dword v0, v0, s[0:1]
  s_add_u32 s8, s8, 1
  s_cmp_lt_u32 s8, \turns
  s_cbranch_scc1 1b
.endm

kernel stores_saturate_the_counter
  load_and_store_in_a_loop 63
  v_mov_b32 v2, v1
  s_endpgm

kernel one_store_too_few
  load_and_store_in_a_loop 62
  v_mov_b32 v2, v1 // expect: vmcnt(62) before use of v1
  s_endpgm

// The rest skip their wait only if a number wraps.
.macro wait_unless_scc
  s_cbranch_scc1 3f
  s_waitcnt vmcnt(0)
3:
.endm

kernel sum_is_tested_for_overflow
  global_load_dword v1, v0, s[0:1]
  s_add_i32 s8, s2, 64
  s_cmp_lt_i32 s8, s2
  wait_unless_scc
  v_mov_b32 v2, v1 // expect: vmcnt(0) before use of v1
  s_endpgm

kernel sum_is_tested_for_its_sign
  s_cmp_lt_i32 s2, 0
  s_cbranch_scc1 3f
  global_load_dword v1, v0, s[0:1]
  s_add_i32 s8, s2, 64
  s_cmp_lt_i32 s8, 0
  wait_unless_scc
  v_mov_b32 v2, v1 // expect: vmcnt(0) before use of v1
  s_endpgm

kernel sum_wraps_below_a_bound_that_its_operand_is_above
  s_cmp_lt_i32 s2, s3
  s_cbranch_scc1 3f
  global_load_dword v1, v0, s[0:1]
  s_add_i32 s8, s2, 64
  s_cmp_lt_i32 s8, s3
  wait_unless_scc
  v_mov_b32 v2, v1 // expect: vmcnt(0) before use of v1
  s_endpgm

kernel minus_one_means_no_limit
  s_mov_b32 m0, 0
  s_mov_b32 s8, 0
1:
  global_load_lds_dword v0, s[0:1]
  s_add_u32 s8, s8, 1
  s_cmp_lt_u32 s8, s2
  s_cbranch_scc0 2f
  s_cmp_eq_u32 s8, s3
  s_cbranch_scc0 1b
2:
  s_cmp_eq_u32 s2, -1
  wait_unless_scc
  ds_read_b32 v2, v0 // expect: vmcnt(0) before access
  s_endpgm

// Three buffers. It loads if `ahead` more turns follow, and drains in the last turn.
.macro guarded_ring ahead
  s_cmp_lt_i32 s2, 2
  s_cbranch_scc1 9f
  prefetch 0
  prefetch 1
  s_mov_b32 s8, 0
  s_movk_i32 s9, 1024
  s_mov_b32 s11, 0
1:
  s_add_i32 s10, s11, 1
  s_cmp_lt_i32 s10, s2
  s_cbranch_scc1 2f
  s_waitcnt vmcnt(0)
2:
  s_waitcnt vmcnt(1)
  s_add_i32 s12, s11, \ahead
  s_cmp_ge_i32 s12, s2
  s_cbranch_scc1 3f
  s_add_u32 m0, s6, s9
  global_load_lds_dword v1, s[0:1]
3:
  v_add_u32 v4, s8, v1
.endm

.macro next_of_guarded_ring
  s_mov_b32 s9, s8
  s_add_u32 s8, s8, 512
  s_cmp_eq_u32 s8, 1536
  s_cselect_b32 s8, 0, s8
  s_mov_b32 s11, s10
  s_cmp_lt_i32 s10, s2
  s_cbranch_scc1 1b
9:
  s_endpgm
.endm

tile_kernel loads_stop_two_turns_before_the_end
  guarded_ring 2
  ds_read_b32 v3, v4
  next_of_guarded_ring

tile_kernel loads_stop_a_turn_too_early
  guarded_ring 3
  ds_read_b32 v3, v4 // expect: vmcnt(0) before access
  next_of_guarded_ring
