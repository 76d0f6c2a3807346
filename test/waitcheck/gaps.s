// Where the analysis cannot know it says so, and the rest is still checked.
// RUN: %verify %s
.include "Inputs/kernel.inc"

kernel jump_to_a_loaded_address
  s_load_dwordx2 s[8:9], s[0:1], 0
  s_waitcnt lgkmcnt(0)
  s_setpc_b64 s[8:9] // expect: not fully checked: unresolved indirect jump

kernel call_to_an_argument
  s_swappc_b64 s[30:31], s[2:3] // expect: not fully checked: unresolved call
  ds_read_b32 v1, v0
  v_mov_b32 v2, v1 // expect: missing s_waitcnt lgkmcnt(0)
  s_endpgm

kernel unknown_vector_index
  ds_read_b32 v12, v0
  s_set_gpr_idx_on s2, gpr_idx(SRC0)
  v_mov_b32 v1, v10 // expect: not fully checked: indexed registers
  s_set_gpr_idx_off
  s_endpgm

kernel unknown_scalar_index
  s_load_dword s20, s[0:1], 0
  s_mov_b32 m0, s2
  s_movrels_b32 s6, s16 // expect: not fully checked: indexed registers
  s_endpgm

kernel fork
  s_cbranch_join s2 // expect: not fully checked: unsupported control flow

kernel callee_returns_further_on
  s_call_b64 s[30:31], skips_an_instruction
  s_waitcnt vmcnt(0)
  s_endpgm
skips_an_instruction:
  s_add_u32 s30, s30, 4
  s_addc_u32 s31, s31, 0
  s_setpc_b64 s[30:31] // expect: not fully checked: unresolved indirect jump

kernel mode_register_sets_vskip
  s_setreg_b32 hwreg(HW_REG_MODE, 0, 23), s2
  s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0xf0
  s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 1 // expect: not fully checked: unsupported
  s_setreg_b32 hwreg(HW_REG_MODE), s2 // expect: not fully checked: unsupported
  s_endpgm

kernel mode_register_clears_vskip
  s_setvskip 1, 0
  s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 0 // expect: not fully checked: unsupported
  s_endpgm

kernel m0_picks_other_operands
  global_load_dword v6, v0, s[0:1]
  s_set_gpr_idx_on 0, gpr_idx(DST)
  s_mov_b32 m0, 0x1004
  v_mov_b32 v20, v2 // expect: not fully checked: indexed registers
  s_endpgm

kernel operands_are_picked_later
  global_load_dword v6, v0, s[0:1]
  s_set_gpr_idx_on 4, gpr_idx()
  s_set_gpr_idx_mode gpr_idx(SRC0)
  v_mov_b32 v20, v2 // expect: not fully checked: indexed registers
  s_endpgm
