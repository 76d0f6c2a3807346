// EXPECT: clean
// vmcnt(1) retires the first global-to-LDS load and vmcnt(0) the second, each before the barrier
// that precedes its readers.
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
#define LDS __attribute__((address_space(3)))
#define GLOBAL __attribute__((address_space(1)))

// Waits for this wave's LDS instructions, but not for its global-to-LDS loads.
__device__ __forceinline__ void raw_barrier() {
  asm volatile("s_waitcnt lgkmcnt(0)" ::: "memory");
  __builtin_amdgcn_s_barrier();
  asm volatile("" ::: "memory");
}
__global__ void two_tiles(const u32* in, u32* out) {
  __shared__ u32 s[256];
  u32 t = threadIdx.x, first = __builtin_amdgcn_readfirstlane(t & ~63u);
  // The LDS pointer is per wave; each lane's dword lands 4 * lane bytes after it.
  __builtin_amdgcn_global_load_lds((GLOBAL void*)(in + t), (LDS void*)(s + first), 4, 0, 0);
  asm volatile("" ::: "memory");
  __builtin_amdgcn_global_load_lds((GLOBAL void*)(in + 128 + t), (LDS void*)(s + 128 + first), 4, 0,
                                   0);
  asm volatile("s_waitcnt vmcnt(1)" ::: "memory");
  raw_barrier();
  u32 x = s[t ^ 64];
  __builtin_amdgcn_s_waitcnt(0x0f70); // vmcnt(0)
  raw_barrier();
  u32 y = s[128 + (t ^ 64)];
  out[t] = x * 3 + y;
}

int main() {
  std::vector<u32> in(256), out(128), want(128);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  two_tiles<<<1, 128>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 t = 0; t < 128; t++)
    want[t] = in[t ^ 64] * 3 + in[128 + (t ^ 64)];
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
