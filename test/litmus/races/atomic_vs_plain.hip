// EXPECT: race
// The plain store that zeroes the counter is not ordered before the other waves' atomic additions.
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

__global__ void total(const u32* in, u32* out) {
  __shared__ u32 sum;
  u32 t = threadIdx.x;
  if (t == 0)
    sum = 0; // RACE
  if (t >= 64)
    atomicAdd(&sum, in[t]); // RACE
  __syncthreads();
  out[t] = sum;
}

int main() {
  std::vector<u32> in(256), out(256);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  total<<<1, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
