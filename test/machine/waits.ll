; The plugin judges the code without its instrumentation, whose own waits would hide these.
; RUN: opt -load-pass-plugin %ldsrace_plugin -passes=ldsrace -disable-output %s 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=warning

target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [256 x i32] poison

; CHECK: warning: {{.*}} bare_barrier {{.*}}: missing s_waitcnt lgkmcnt(0) before s_barrier: {{.*}}; producer 'ds_write_b32 {{.*}}', consumer 'ds_read_b32
define amdgpu_kernel void @bare_barrier(ptr addrspace(1) %out) #0 {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %thread
  store i32 %thread, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.barrier()
  %partner = xor i32 %thread, 64
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %partner
  %value = load i32, ptr addrspace(3) %other
  store i32 %value, ptr addrspace(1) %out
  ret void
}

; The far side reads the other half of the tile.
define amdgpu_kernel void @pipelined(ptr addrspace(1) %out) #0 {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %thread
  store i32 %thread, ptr addrspace(3) %own
  call void @llvm.amdgcn.s.barrier()
  %partner = xor i32 %thread, 192
  %other = getelementptr i32, ptr addrspace(3) @tile, i32 %partner
  %value = load i32, ptr addrspace(3) %other
  store i32 %value, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "target-cpu"="gfx950" "amdgpu-flat-work-group-size"="1,128" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" }
