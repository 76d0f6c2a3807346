// EXPECT: race
// The offset field moves wave 0's inline-assembly store onto the words that wave 1 loads with
// inline assembly.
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

__global__ void shift(const u32* in, u32* out) {
  __shared__ u32 s[192];
  u32 t = threadIdx.x, x;
  u32 mine = (u32)(size_t)(LDS u32*)s + t * 4;
  s[t] = in[t];
  asm volatile("s_waitcnt lgkmcnt(0)\n\ts_barrier" ::: "memory");
  asm volatile("ds_read_b32 %0, %1\n\ts_waitcnt lgkmcnt(0)" // RACE
               : "=v"(x)
               : "v"(mine)
               : "memory");
  asm volatile("ds_write_b32 %0, %1 offset:256" : : "v"(mine), "v"(x + 1) : "memory"); // RACE
  asm volatile("s_waitcnt lgkmcnt(0)\n\ts_barrier" ::: "memory");
  out[t] = s[t + 64];
}

int main() {
  std::vector<u32> in(128), out(128);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  shift<<<1, 128>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
