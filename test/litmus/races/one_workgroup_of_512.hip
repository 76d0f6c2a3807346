// EXPECT: race
// Only workgroup 389 of 512 skips the barrier between the store and the cross-wave load.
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

__global__ void swap_halves(const u32* in, u32* out, u32 hasty) {
  __shared__ u32 s[128];
  u32 t = threadIdx.x;
  s[t] = in[t] + blockIdx.x; // RACE
  if (blockIdx.x != hasty)
    __syncthreads();
  out[blockIdx.x * 128 + t] = s[t ^ 64]; // RACE
}

int main() {
  std::vector<u32> in(128), out(512 * 128);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  swap_halves<<<512, 128>>>(din, dout, 389);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
