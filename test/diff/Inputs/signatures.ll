target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @a_buffer_pointer(ptr addrspace(7) %in, ptr addrspace(1) %out) {
  %word = load i32, ptr addrspace(7) %in
  store i32 %word, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @b_resource(ptr addrspace(8) %resource, ptr addrspace(1) %out) {
  %word = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %resource, i32 0, i32 0, i32 0)
  store i32 %word, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @c_vector(ptr addrspace(1) %out, <8 x i32> %words) "amdgpu-flat-work-group-size"="8,8" !reqd_work_group_size !0 {
  %word = extractelement <8 x i32> %words, i32 1
  store i32 %word, ptr addrspace(1) %out
  ret void
}

; 2 KiB, which is more than HIP's default stack.
define amdgpu_kernel void @d_stack(ptr addrspace(1) %out, i32 %n) {
  %array = alloca i64, i32 %n, addrspace(5)
  %last = getelementptr i64, ptr addrspace(5) %array, i32 255
  store volatile i32 7, ptr addrspace(5) %last
  %word = load volatile i32, ptr addrspace(5) %last
  store i32 %word, ptr addrspace(1) %out
  ret void
}

declare float @__ocml_ceil_f32(float)

define amdgpu_kernel void @e_library(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %x = load float, ptr addrspace(1) %in
  %whole = call float @__ocml_ceil_f32(float %x)
  store float %whole, ptr addrspace(1) %out
  ret void
}

!0 = !{i32 8, i32 1, i32 1}
