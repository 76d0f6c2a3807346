// EXPECT: clean
// The barrier-free end of the reduction stays inside one 64-lane wave and is volatile, so only a
// 32-lane model would object.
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

__global__ void sum(const u32* in, u32* out) {
  __shared__ u32 s[256];
  u32 t = threadIdx.x;
  s[t] = in[blockIdx.x * 256 + t];
  __syncthreads();
  if (t < 128)
    s[t] += s[t + 128];
  __syncthreads();
  if (t < 64) {
    volatile u32* v = s;
    for (u32 d = 64; d; d >>= 1) {
      u32 x = v[t] + v[t + d];
      v[t] = x;
    }
    if (t == 0)
      out[blockIdx.x] = v[0];
  }
}

int main() {
  std::vector<u32> in(768), out(3), want(3);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  sum<<<3, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 i = 0; i < 768; i++)
    want[i / 256] += in[i];
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
