// EXPECT: race
// Leaders are picked per 32 lanes but slots per 64-lane wave, so lanes 0 and 32 store different
// values to one word in one instruction.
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

__global__ void partial_sums(const u32* in, u32* out) {
  __shared__ u32 part[4];
  u32 t = threadIdx.x, v = in[t];
  for (int d = 16; d; d >>= 1)
    v += __shfl_xor(v, d, 32);
  if (t % 32 == 0)
    part[t / warpSize] = v; // RACE
  __syncthreads();
  out[t] = part[t % 4];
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
  partial_sums<<<1, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
