// EXPECT: clean
// The same out-of-line copies serve global, LDS and private memory, and a barrier orders the only
// LDS exchange.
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

struct Record {
  u32 f[7];
};
__device__ __attribute__((noinline)) void assign(Record* dst, u32 i, const Record* src, u32 j) {
  dst[i] = src[j];
}
__device__ __attribute__((noinline)) void copy_bytes(void* dst, const void* src, u32 n) {
  __builtin_memcpy(dst, src, n);
}
__global__ void reverse(const u32* in, u32* out, u32 kept) {
  __shared__ Record s[128];
  Record mine[2];
  u32 t = threadIdx.x;
  copy_bytes(&s[t], in + t * 7, kept * 4);
  __builtin_memset(s[t].f + kept, 0x11, (7 - kept) * 4);
  __syncthreads();
  assign(mine, t & 1, s, 127 - t);
  assign((Record*)out, t, mine, t & 1);
}

int main() {
  std::vector<u32> in(896), out(896), want(896);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  reverse<<<1, 128>>>(din, dout, 5);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 t = 0; t < 128; t++)
    for (u32 j = 0; j < 7; j++)
      want[t * 7 + j] = j < 5 ? in[(127 - t) * 7 + j] : 0x11111111;
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
