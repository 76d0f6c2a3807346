// EXPECT: race
// A memset in wave 1 starts one byte early, on the last byte of a record that wave 0 is copying
// out.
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
__global__ void drain(const u32* in, u32* out, u32 first, u32 bytes) {
  __shared__ Record s[128];
  u32 t = threadIdx.x;
  s[t] = ((const Record*)in)[t];
  __syncthreads();
  if (t < 64)
    ((Record*)out)[t] = s[t]; // RACE
  if (t == 64)
    __builtin_memset((char*)s + first, 0, bytes); // RACE
  __syncthreads();
  out[448 + t] = s[t].f[t % 7];
}

int main() {
  std::vector<u32> in(896), out(576);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  drain<<<1, 128>>>(din, dout, 64 * 28 - 1, 57);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
