// EXPECT: clean
// One team runs a barrier behind the other, so their LDS phases alternate although they wait at
// different barrier instructions.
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

__device__ __forceinline__ void raw_barrier() {
  asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory");
  __builtin_amdgcn_s_barrier();
  asm volatile("" ::: "memory");
}
__global__ void rally(const u32* in, u32* out, u32 rounds) {
  __shared__ u32 box[2][128];
  u32 t = threadIdx.x, u = t % 128, acc = t;
  u32 team = __builtin_amdgcn_readfirstlane(t / 128);
  box[team][u] = in[t];
  __syncthreads();
  if (team == 1)
    raw_barrier();
  for (u32 i = 0; i < rounds; i++) {
    u32 x = box[team ^ 1][127 - u];
    box[team][u] = x * 3 + acc;
    raw_barrier();
    acc = acc * 5 + x;
    raw_barrier();
  }
  if (team == 0)
    raw_barrier();
  out[t] = acc;
}

int main() {
  std::vector<u32> in(256), out(256), want(256);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  rally<<<1, 256>>>(din, dout, 6);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 t = 0; t < 256; t++)
    want[t] = t;
  for (u32 i = 0; i < 6; i++)
    for (u32 t = 0; t < 256; t++) {
      u32 x = in[255 - t];
      in[t] = x * 3 + want[t];
      want[t] = want[t] * 5 + x;
    }
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
