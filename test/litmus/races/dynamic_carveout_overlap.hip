// EXPECT: race
// The second array in dynamic LDS is placed with the wrong element size, so wave 0's tags lie on
// wave 1's keys.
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

__global__ void tag_keys(const u32* in, u32* out, u32 n) {
  extern __shared__ u32 pool[];
  u32* keys = pool;
  unsigned short* tags = (unsigned short*)pool + n;
  u32 t = threadIdx.x;
  keys[t] = in[t]; // RACE
  tags[t] = t;     // RACE
  __syncthreads();
  out[t] = keys[n - 1 - t] + tags[n - 1 - t];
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
  tag_keys<<<1, 128, 128 * 6>>>(din, dout, 128);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
