// EXPECT: clean
// All accesses are ordered by 70201 barriers, including reads in every interval of a table written
// before the first.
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

__global__ void churn(const u32* in, u32* out, u32 steps) {
  __shared__ u32 table[128], s[128];
  u32 t = threadIdx.x, v = t;
  table[t] = in[t];
  __syncthreads();
  for (u32 i = 0; i < steps; i++) {
    s[t] = v + table[(t + i) % 128];
    __syncthreads();
    v = v * 2 + s[t ^ 64] + table[(t + i + 64) % 128];
    __syncthreads();
  }
  out[t] = v;
}

int main() {
  std::vector<u32> in(128), out(128), want(128);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  churn<<<1, 128>>>(din, dout, 35100);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  u32 s[128];
  for (u32 t = 0; t < 128; t++)
    want[t] = t;
  for (u32 i = 0; i < 35100; i++) {
    for (u32 t = 0; t < 128; t++)
      s[t] = want[t] + in[(t + i) % 128];
    for (u32 t = 0; t < 128; t++)
      want[t] = want[t] * 2 + s[t ^ 64] + in[(t + i + 64) % 128];
  }
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
