// Loops, long branches, calls and preloaded arguments.
// RUN: %verify %s
.include "Inputs/kernel.inc"

kernel irreducible
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc1 2f
1:
  v_mov_b32 v2, v1 // expect: vmcnt(1) before use of v1
  s_load_dword s6, s[0:1], 0
  s_waitcnt lgkmcnt(0)
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc1 3f
2:
  global_load_dword v1, v0, s[0:1]
  global_store_dword v0, v0, s[0:1]
  s_sub_u32 s3, s3, 1
  s_cbranch_scc1 2b
  s_branch 1b
3:
  s_endpgm

kernel pipelined_loop
  global_load_dword v1, v0, s[0:1]
1:
  global_load_dword v2, v0, s[0:1]
  s_waitcnt vmcnt(1)
  v_add_u32 v3, v3, v1
  global_load_dword v1, v0, s[0:1]
  s_waitcnt vmcnt(1)
  v_add_u32 v3, v3, v2
  s_sub_u32 s3, s3, 1
  s_cbranch_scc0 1b
  s_endpgm

kernel long_branch_skips_the_wait
  ds_read_b32 v1, v0
  address_of .Lfar
  s_setpc_b64 s[8:9]
  v_mov_b32 v2, v1
  s_waitcnt lgkmcnt(0)
.Lfar:
  v_mov_b32 v2, v1 // expect: lgkmcnt(0) before use of v1
  s_endpgm

kernel generated_long_branch_backwards
.Ltop:
  v_mov_b32 v2, v1 // expect: vmcnt(0) before use of v1
  global_load_dword v1, v0, s[0:1]
  s_getpc_b64 s[8:9]
.Lpc:
  s_add_i32 s10, .Ltop-.Lpc-4, 4
  s_cmp_ge_i32 s10, 0
  s_cbranch_scc1 1f
  s_abs_i32 s10, s10
  s_sub_u32 s8, s8, s10
  s_subb_u32 s9, s9, 0
  s_setpc_b64 s[8:9]
1:
  s_add_u32 s8, s8, s10
  s_addc_u32 s9, s9, 0
  s_setpc_b64 s[8:9]

kernel same_test_twice
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc1 1f
  global_load_dword v1, v0, s[0:1]
1:
  s_cmp_lg_u32 s2, 0
  s_cbranch_scc0 2f
  s_waitcnt vmcnt(0)
2:
  v_mov_b32 v1, 0
  s_endpgm

kernel same_test_of_another_value
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc1 1f
  global_load_dword v1, v0, s[0:1]
  s_sub_u32 s2, s2, 1
1:
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc1 2f
  s_waitcnt vmcnt(0)
2:
  v_mov_b32 v1, 0 // expect: vmcnt(0) before def of v1
  s_endpgm

kernel flag_remembers_the_load
  s_mov_b32 s6, 0
  s_cbranch_vccz 1f
  ds_read_b32 v1, v0
  s_mov_b32 s6, 1
1:
  s_cmp_eq_u32 s6, 0
  s_cbranch_scc1 2f
  s_waitcnt lgkmcnt(0)
2:
  v_mov_b32 v1, 0
  s_endpgm

// No wave of a full workgroup takes this branch, but the launch may be smaller.
kernel skip_depends_on_the_launch
  ds_read_b32 v1, v0
  v_cmp_lt_u32 vcc, 32, v0
  s_and_saveexec_b64 s[8:9], vcc
  s_cbranch_execz 1f
  s_waitcnt lgkmcnt(0)
1:
  s_or_b64 exec, exec, s[8:9]
  v_mov_b32 v2, v1 // expect: lgkmcnt(0) before use of v1
  s_endpgm

kernel late_iteration_skips_the_wait
  s_mov_b32 s6, 0
1:
  ds_read_b32 v1, v0
  s_cmp_eq_u32 s6, 1000
  s_cbranch_scc1 2f
  s_waitcnt lgkmcnt(0)
2:
  v_mov_b32 v2, v1 // expect: lgkmcnt(0) before use of v1
  s_add_u32 s6, s6, 1
  s_cmp_lt_u32 s6, 2000
  s_cbranch_scc1 1b
  s_endpgm

kernel only_preloading_firmware_misses_the_wait, preload=1
  s_load_dword s2, s[0:1], 0
  s_waitcnt lgkmcnt(0)
  s_branch 1f
  .fill 60, 4, 0xffffffff
  s_load_dword s6, s[0:1], 4
1:
  s_mov_b32 s7, s6 // expect: lgkmcnt(0) before use of s6
  s_endpgm

// What is outstanding at one call must not come back from another.
kernel two_call_sites
  ds_read_b32 v1, v0
  s_call_b64 s[30:31], stores_once
  s_waitcnt lgkmcnt(0)
  s_call_b64 s[30:31], stores_once
  v_mov_b32 v2, v1
  global_load_dword v1, v0, s[0:1]
  s_call_b64 s[30:31], stores_twice
  s_waitcnt vmcnt(2)
  v_mov_b32 v2, v1
  global_load_dword v1, v0, s[0:1]
  s_call_b64 s[30:31], stores_twice
  s_waitcnt vmcnt(3)
  v_mov_b32 v2, v1 // expect: vmcnt(2) before use of v1
  s_endpgm
stores_twice:
  s_mov_b64 s[34:35], s[30:31]
  s_call_b64 s[30:31], stores_once
  s_call_b64 s[30:31], stores_once
  s_setpc_b64 s[34:35]
stores_once:
  global_store_dword v0, v0, s[0:1]
  s_setpc_b64 s[30:31]

kernel recursion
  s_call_b64 s[30:31], descends
  v_mov_b32 v2, v1 // expect: vmcnt(0) before use of v1
  s_endpgm
descends:
  s_sub_u32 s2, s2, 1
  s_cbranch_scc1 1f
  v_writelane_b32 v9, s30, 0
  v_writelane_b32 v9, s31, 1
  s_call_b64 s[30:31], descends
  v_readlane_b32 s30, v9, 0
  v_readlane_b32 s31, v9, 1
  v_mov_b32 v4, v3 // expect: lgkmcnt(0) before use of v3
1:
  global_load_dword v1, v0, s[0:1]
  ds_read_b32 v3, v0
  s_setpc_b64 s[30:31]

kernel one_of_two_functions
  address_of leaves_v1_alone
  s_cbranch_vccz 1f
  address_of reads_v1
1:
  ds_read_b32 v1, v0
  s_swappc_b64 s[20:21], s[8:9]
  s_endpgm
leaves_v1_alone:
  v_mov_b32 v2, v0
  s_setpc_b64 s[20:21]
reads_v1:
  v_mov_b32 v2, v1 // expect: lgkmcnt(0) before use of v1
  s_setpc_b64 s[20:21]

kernel call_through_relocation
  ds_read_b32 v1, v0
  s_getpc_b64 s[8:9]
  s_add_u32 s8, s8, exported@rel32@lo+4
  s_addc_u32 s9, s9, exported@rel32@hi+12
  s_swappc_b64 s[30:31], s[8:9]
  v_mov_b32 v2, v1
  .long 0xffffffff
.globl exported
.hidden exported
exported:
  v_mov_b32 v1, 0 // expect: lgkmcnt(0) before def of v1
  s_endpgm

.macro unless_mask_is_set
  s_and_b64 vcc, exec, s[2:3]
  s_cbranch_vccz 1f
.endm

kernel one_mask_guards_the_load_and_its_wait
  unless_mask_is_set
  ds_read_b32 v1, v0
1:
  unless_mask_is_set
  s_waitcnt lgkmcnt(0)
1:
  v_mov_b32 v2, v1
  s_endpgm

kernel exec_changes_between_the_tests_of_a_mask
  unless_mask_is_set
  ds_read_b32 v1, v0
1:
  v_cmpx_gt_u32 s[8:9], 5, v0
  unless_mask_is_set
  s_waitcnt lgkmcnt(0)
1:
  v_mov_b32 v2, v1 // expect: lgkmcnt(0) before use of v1
  s_endpgm

kernel tested_register_changes_before_the_call
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc1 1f
  global_load_dword v2, v0, s[0:1]
  s_mov_b32 s2, s3
  s_call_b64 s[30:31], tests_it_again
1:
  s_endpgm
tests_it_again:
  s_cmp_eq_u32 s2, 0
  s_cbranch_scc0 2f
  v_add_u32 v3, v2, v2 // expect: vmcnt(0) before use of v2
2:
  s_waitcnt vmcnt(0)
  s_setpc_b64 s[30:31]
