// What is outstanding when control passes to code that is not known.
// RUN: %verify %s
.include "Inputs/kernel.inc"

.type caller_may_read_it,@function
caller_may_read_it:
  s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
  global_load_lds_dword v0, s[0:1]
  s_setpc_b64 s[30:31] // expect: could not decide: missing s_waitcnt vmcnt(0) before return

.type other_waves_may_be_elsewhere,@function
other_waves_may_be_elsewhere:
  s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
  ds_write_b32 v1, v0
  s_barrier // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_barrier
  s_waitcnt lgkmcnt(0)
  s_barrier
  s_setpc_b64 s[30:31]

.type uses_a_load_unless_told,@function
uses_a_load_unless_told:
  s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
  global_load_dword v2, v0, s[0:1]
  s_cmp_eq_u32 s4, 0
  s_cbranch_scc1 1f
  v_mov_b32 v3, v2 // expect: vmcnt(0) before use of v2
1:
  s_waitcnt vmcnt(0)
  s_setpc_b64 s[30:31]

kernel direct_call_is_harmless
  s_mov_b32 s4, 0
  s_call_b64 s[30:31], uses_a_load_unless_told
  s_endpgm

.macro call_through_a_pointer
  s_load_dwordx2 s[8:9], s[0:1], 0
  s_waitcnt lgkmcnt(0)
  ds_write_b32 v1, v0
.endm

tile_kernel callee_drains_its_own_wave
  call_through_a_pointer
  s_swappc_b64 s[30:31], s[8:9]
  s_endpgm

tile_kernel callee_may_read_what_another_wave_writes
  call_through_a_pointer
  s_barrier
  s_swappc_b64 s[30:31], s[8:9] // expect: could not decide: missing s_waitcnt lgkmcnt(0) before s_b
  s_endpgm
