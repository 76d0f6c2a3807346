; RUN: opt -load-pass-plugin=%ldsrace_plugin -passes=ldsrace -S %s | FileCheck %s
target triple = "amdgcn-amd-amdhsa"

@word = internal addrspace(3) global i32 poison

; CHECK: @__ldsrace_unit{{.*}}the plugin does not support gfx1100
; CHECK: define amdgpu_kernel void @kernel(
; CHECK-NEXT: store i32 1
; CHECK-NEXT: ret void
define amdgpu_kernel void @kernel() "target-cpu"="gfx1100" {
  store i32 1, ptr addrspace(3) @word
  ret void
}
