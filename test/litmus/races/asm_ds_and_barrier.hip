// EXPECT: clean
// An inline-assembly s_barrier orders plain and inline-assembly accesses, and the offset field
// keeps the two stores apart.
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

__global__ void exchange(const u32* in, u32* out) {
  __shared__ u32 s[256];
  u32 t = threadIdx.x, x;
  u32 base = (u32)(size_t)(LDS u32*)s;
  s[t ^ 64] = in[t];
  asm volatile("ds_write_b32 %0, %1 offset:512" : : "v"(base + t * 4), "v"(in[128 + t]) : "memory");
  asm volatile("s_waitcnt lgkmcnt(0)\n\ts_barrier" ::: "memory");
  asm volatile("ds_read_b32 %0, %1\n\ts_waitcnt lgkmcnt(0)"
               : "=v"(x)
               : "v"(base + t * 4)
               : "memory");
  out[t] = x * 3 + s[255 - t];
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
  exchange<<<1, 128>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 t = 0; t < 128; t++)
    want[t] = in[t ^ 64] * 3 + in[255 - t];
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
