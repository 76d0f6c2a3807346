.include "kernel.inc"

kernel _Z5cleanPf
  s_endpgm

kernel hazardous
  s_load_dwordx2 s[4:5], s[0:1], 0
  s_load_dword s6, s[0:1], 8
  s_mov_b32 s7, s5
  s_mov_b32 s7, s6
  s_endpgm
