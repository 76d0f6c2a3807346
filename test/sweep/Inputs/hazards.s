// One kernel with three missing waits, and one with none.
.amdgcn_target "amdgcn-amd-amdhsa--gfx950"

.macro kernel name, waits
.text
.globl \name
.p2align 8
.type \name,@function
\name:
.irp register, v2, v3, v4
  global_load_dword \register, v[0:1], off
.if \waits
  s_waitcnt vmcnt(0)
.endif
  v_mov_b32 v5, \register
.endr
  s_endpgm
.size \name, .-\name
.rodata
.p2align 6
.amdhsa_kernel \name
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 8
.end_amdhsa_kernel
.endm

kernel hasty, 0
kernel patient, 1
