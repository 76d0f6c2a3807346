// EXPECT: race
// The barrier that protects the refill is skipped in iteration 937 of 1000 and nowhere else.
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

__global__ void iterate(const u32* in, u32* out, u32 steps, u32 hasty) {
  __shared__ u32 s[128];
  u32 t = threadIdx.x, v = in[t];
  for (u32 i = 0; i < steps; i++) {
    s[t] = v + i; // RACE
    __syncthreads();
    v = v * 3 + s[t ^ 64]; // RACE
    if (i != hasty)
      __syncthreads();
  }
  out[t] = v;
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
  iterate<<<1, 128>>>(din, dout, 1000, 937);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
