// EXPECT: race
// Nothing separates one iteration's read from the other wave's refill in the next iteration.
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

__global__ void stream_tiles(const u32* in, u32* out, u32 tiles) {
  __shared__ u32 s[128];
  u32 t = threadIdx.x, acc = 0;
  for (u32 i = 0; i < tiles; i++) {
    s[t] = in[i * 128 + t]; // RACE
    __syncthreads();
    acc = acc * 3 + s[t ^ 64]; // RACE
  }
  out[t] = acc;
}

int main() {
  std::vector<u32> in(512), out(128);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  stream_tiles<<<1, 128>>>(din, dout, 4);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
