// EXPECT: race
// Threads 5 and 130 both store the value 1 to the flag, and unordered stores by different waves
// race even when they agree.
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

__global__ void any_zero(const u32* in, u32* out) {
  __shared__ u32 found;
  u32 t = threadIdx.x;
  if (t == 0)
    found = 0;
  __syncthreads();
  if (in[t] == 0)
    found = 1; // RACE
  __syncthreads();
  out[t] = found;
}

int main() {
  std::vector<u32> in(256), out(256);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  in[5] = in[130] = 0;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  any_zero<<<1, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
