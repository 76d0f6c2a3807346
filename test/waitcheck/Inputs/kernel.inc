// Starts a kernel. s[0:1] points to its arguments, and s2 to s5 are run-time values. Unless
// their number is declared, `threads` is only the most. `extra` is a directive.
.macro kernel name, threads=64, preload=0, split=0, declared=1, extra
  .rodata
  .p2align 6
  .amdhsa_kernel \name
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_user_sgpr_kernarg_preload_length \preload
    .amdhsa_tg_split \split
    \extra
    .amdhsa_group_segment_fixed_size 8192
    .amdhsa_next_free_vgpr 64
    .amdhsa_next_free_sgpr 48
    .amdhsa_accum_offset 32
  .end_amdhsa_kernel
  .amdgpu_metadata
{amdhsa.version: [1, 2], amdhsa.kernels: [{.name: \name, .symbol: \name\().kd, .wavefront_size: 64,
  .kernarg_segment_size: 16, .kernarg_segment_align: 8, .sgpr_count: 54, .vgpr_count: 64,
  .group_segment_fixed_size: 8192, .private_segment_fixed_size: 0,
  .max_flat_workgroup_size: \threads, .reqd_workgroup_size: [\threads, \declared, \declared]}]}
  .end_amdgpu_metadata
  .text
  .p2align 8
  .globl \name
  .type \name,@function
\name:
.endm

// Puts the address of a label in s[low:low+1].
.macro address_of label, low=8
  s_getpc_b64 s[\low:\low+1]
.Lafter\@:
  s_add_u32 s[\low], s[\low], (\label-.Lafter\@)&0xffffffff
  s_addc_u32 s[\low+1], s[\low+1], (\label-.Lafter\@)>>32
.endm

// v1 is the thread's own word, v2 that of the same lane in the other wave, and s6 the wave's.
.macro tile_kernel name, extra
  kernel \name, 128, extra="\extra"
  v_lshlrev_b32 v1, 2, v0
  v_xor_b32 v2, 256, v1
  v_readfirstlane_b32 s6, v1
.endm
