// EXPECT: clean
// In a 5x6x5 block the barrier-free exchange stays inside each wave of the flattened thread order,
// the 22-lane last one included.
#include <cstdio>
#include <hip/hip_runtime.h>
#include <vector>
#define OK(x)                                                                                      \
  do {                                                                                             \
    if ((x) != hipSuccess) {                                                                       \
      std::printf("HIP error, line %d\n", __LINE__);                                               \
      return 2;                                                                                    \
    }                                                                                              \
  } while (0)
using u32 = unsigned;

__device__ __forceinline__ void wave_sync() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
__global__ void rotate(const u32* in, u32* out) {
  __shared__ u32 a[150], b[150];
  u32 f = (threadIdx.z * 6 + threadIdx.y) * 5 + threadIdx.x;
  u32 group = (blockIdx.z * 2 + blockIdx.y) * 150;
  u32 first = f & ~63u, lanes = first == 128 ? 22 : 64;
  a[f] = in[group + f];
  wave_sync();
  b[f] = a[first + (f - first + 17) % lanes];
  __syncthreads();
  out[group + f] = b[149 - f];
}

int main() {
  std::vector<u32> in(600), out(600), want(600);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  rotate<<<dim3(1, 2, 2), dim3(5, 6, 5)>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 group = 0; group < 600; group += 150)
    for (u32 f = 0; f < 150; f++) {
      u32 from = f < 128 ? f / 64 * 64 + (f + 17) % 64 : 128 + (f - 128 + 17) % 22;
      want[group + 149 - f] = in[group + from];
    }
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
