// EXPECT: race
// The second call of the reduction overwrites the scratch while other waves still read the first
// call's partial sums.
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

__device__ u32 block_sum(u32 v, u32* scratch) {
  for (int d = 32; d; d >>= 1)
    v += __shfl_xor(v, d);
  if (threadIdx.x % 64 == 0)
    scratch[threadIdx.x / 64] = v; // RACE
  __syncthreads();
  return scratch[0] + scratch[1] + scratch[2] + scratch[3]; // RACE
}
__global__ void variance(const u32* in, u32* out) {
  __shared__ u32 scratch[4];
  u32 x = in[threadIdx.x] % 100;
  u32 mean = block_sum(x, scratch) / 256;
  out[threadIdx.x] = block_sum((x - mean) * (x - mean), scratch);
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
  variance<<<1, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
