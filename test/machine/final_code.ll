; DEFINE: %{print} = opt -load-pass-plugin %build/test/machine/libprint_final_code.so -disable-output
; RUN: %{print} -O2 %s | FileCheck %s
; RUN: %{print} -O0 %s | FileCheck %s --check-prefix=O0
; RUN: %{print} -O2 -amdgpu-s-branch-bits=4 %s | FileCheck %s --check-prefix=LONG
; RUN: sed 's/s_sleep 1/s_nonsense/' %s | %{print} -O2 2>&1 | FileCheck %s --check-prefix=ERROR
; RUN: sed 's/s_sleep 1/.long 0/' %s | %{print} -O2 | FileCheck %s --check-prefix=DATA

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: function origins vgprs=100 occupancy=4 {{$}}
; CHECK-NEXT:  block 0 -> [[#EXIT:]] 1
; CHECK:       block 1 -> 2
; CHECK:       global_load_lds_dword {{.*}} | body call
; CHECK:       s_waitcnt vmcnt(0) | body call asm
; CHECK-NEXT:  block 2 -> 2 3
; CHECK-NEXT:  s_sleep 1 | body call asm
; CHECK-NEXT:  s_cbranch_scc1 {{.*}} | body call asm
; CHECK:       global_store_dword {{.*}} | body store
; CHECK:       block [[#EXIT]] ->{{$}}
; CHECK-NEXT:  s_endpgm | exit ret

; O0: global_load_lds_dword {{.*}} | body call
; O0: s_waitcnt vmcnt(0) | body call asm

; LONG:      s_getpc_b64
; LONG-NEXT: block 2 -> [[#EXIT:]]{{$}}
; LONG:      s_setpc_b64
; LONG:      block [[#EXIT]] ->{{$}}
; LONG-NEXT: s_endpgm

; ERROR-NOT: {{.}}
; ERROR:     failed: {{.*}}invalid instruction

; DATA: function origins {{.*}} inline assembly puts data among the instructions
define amdgpu_kernel void @origins(ptr addrspace(1) %data, ptr addrspace(3) %tile, i32 %count) #0 {
entry:
  %isEmpty = icmp eq i32 %count, 0
  br i1 %isEmpty, label %exit, label %body
body:
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %data, ptr addrspace(3) %tile, i32 4, i32 0, i32 0)
  call void asm sideeffect "s_waitcnt vmcnt(0)\0A1: s_sleep 1\0As_cbranch_scc1 1b", "~{v99},~{memory}"()
  store i32 1, ptr addrspace(1) %data
  br label %exit
exit:
  ret void
}

; A call does not end a block, and need not be to a function of this module.
; CHECK-LABEL: function caller
; CHECK-NEXT:  block 0 ->{{$}}
; CHECK-NOT:   block
; CHECK:       s_swappc_b64 {{.*}} | entry call
; CHECK-NOT:   block
; CHECK:       s_setpc_b64 s[30:31] | entry ret
define void @caller() #0 {
entry:
  call void @elsewhere()
  fence seq_cst
  ret void
}

declare void @elsewhere()

attributes #0 = { "target-cpu"="gfx950" "amdgpu-flat-work-group-size"="1,256" }
