// Addresses that are computed or used under a part of EXEC.
// RUN: %verify %s
.include "Inputs/kernel.inc"

// Bytes 0 to 255 are loading, and v1 points into them.
.macro loading_kernel name
  kernel \name
  s_mov_b32 m0, 0
  global_load_lds_dword v0, s[0:1]
  v_lshlrev_b32 v1, 2, v0
.endm

// The lanes for which s[2:3] is set move on to a tile that is not loading.
.macro some_lanes_move_on
  s_and_saveexec_b64 s[8:9], s[2:3]
  v_add_u32 v3, 1536, v1
.endm

loading_kernel the_other_lanes_are_elsewhere_too
  v_add_u32 v3, 1024, v1
  some_lanes_move_on
  s_or_b64 exec, exec, s[8:9]
  ds_read_b32 v4, v3
  s_endpgm

loading_kernel the_other_lanes_stay_behind
  v_mov_b32 v3, v1
  some_lanes_move_on
  s_or_b64 exec, exec, s[8:9]
  ds_read_b32 v4, v3 // expect: could not decide: missing s_waitcnt vmcnt(0) before access
  s_endpgm

loading_kernel the_other_lanes_are_not_known
  some_lanes_move_on
  s_mov_b64 exec, -1
  ds_read_b32 v4, v3 // expect: could not decide: missing s_waitcnt vmcnt(0) before access
  s_endpgm

loading_kernel only_the_other_lanes_read
  v_mov_b32 v3, v1
  some_lanes_move_on
  s_xor_b64 exec, exec, s[8:9]
  ds_read_b32 v4, v3 // expect: could not decide: missing s_waitcnt vmcnt(0) before access
  s_endpgm

loading_kernel an_inner_region_closes
  some_lanes_move_on
  s_and_saveexec_b64 s[10:11], s[4:5]
  s_xor_b64 s[10:11], exec, s[10:11]
  s_or_saveexec_b64 s[10:11], s[10:11]
  s_xor_b64 exec, exec, s[10:11]
  s_or_b64 exec, exec, s[10:11]
  ds_read_b32 v4, v3
  s_endpgm

loading_kernel two_regions_close_at_once
  v_mov_b32 v3, v1
  some_lanes_move_on
  s_and_saveexec_b64 s[10:11], s[4:5]
  s_or_b64 exec, exec, s[8:9]
  ds_read_b32 v4, v3 // expect: could not decide: missing s_waitcnt vmcnt(0) before access
  s_endpgm

loading_kernel an_inactive_lane_is_read
  v_mov_b32 v3, v1
  s_mov_b64 exec, 1
  v_add_u32 v3, 1536, v1
  v_readlane_b32 s8, v3, 5
  v_mov_b32 v3, s8
  ds_read_b32 v4, v3 // expect: vmcnt(0) before access
  s_endpgm

kernel sixteen_lanes_load
  s_mov_b32 m0, 0
  s_bfm_b64 exec, 16, 24
  global_load_lds_dword v0, s[0:1]
  v_mov_b32 v1, 0
  ds_read_b32 v3, v1 offset:92
  ds_read_b32 v3, v1 offset:160
  ds_read_b32 v3, v1 offset:156 // expect: vmcnt(0) before access
  s_endpgm

.macro unless_result_is value
  s_cmp_eq_u32 s8, (\value) & 0xffffffff
  s_cbranch_scc0 9f
  s_cmp_eq_u32 s9, ((\value) >> 32) & 0xffffffff
  s_cbranch_scc0 9f
.endm

// The assembler works out what each should give, and any other result leads to a hazard.
kernel arithmetic_on_masks
  ds_read_b32 v1, v0
  .set bits, 0x4bad5eedc0ffee13
  s_mov_b32 s10, bits & 0xffffffff
  s_mov_b32 s11, bits >> 32
  .set n, 0
  .rept 63
  s_lshl_b64 s[8:9], s[10:11], n
  unless_result_is (bits << n)
  s_lshr_b64 s[8:9], s[10:11], n
  unless_result_is (bits >> n)
  s_bfm_b64 s[8:9], n, (5 * n) % 64
  unless_result_is (((1 << n) - 1) << ((5 * n) % 64))
  s_mov_b64 s[8:9], s[10:11]
  s_bitset1_b32 s8, n
  s_bitset0_b32 s9, n
  unless_result_is ((bits | (1 << (n % 32))) & ~(1 << (32 + n % 32)))
  .set n, n + 1
  .endr
  v_mov_b32 v2, v1 // expect: lgkmcnt(0) before use of v1
  s_endpgm
9:
  v_mov_b32 v2, v1
  s_endpgm

kernel all_lanes_but_the_first_use_it
  global_load_dword v2, v0, s[0:1]
  v_mbcnt_lo_u32_b32 v1, -1, 0
  v_mbcnt_hi_u32_b32 v1, -1, v1
  v_cmp_ne_u32 vcc, 0, v1
  s_and_saveexec_b64 s[8:9], vcc
  s_cbranch_execz 1f
  v_add_u32 v3, v2, v2 // expect: vmcnt(0) before use of v2
1:
  s_endpgm
