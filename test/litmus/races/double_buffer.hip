// EXPECT: clean
// Each iteration fills one buffer and reads the other, and a single barrier separates the
// iterations.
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

__global__ void pipeline(const u32* in, u32* out, u32 tiles) {
  __shared__ u32 buf[2][128];
  u32 t = threadIdx.x, acc = 0;
  buf[0][t] = in[t];
  __syncthreads();
  for (u32 i = 0; i < tiles; i++) {
    if (i + 1 < tiles)
      buf[(i + 1) % 2][t] = in[(i + 1) * 128 + t];
    acc = acc * 3 + buf[i % 2][127 - t];
    __syncthreads();
  }
  out[t] = acc;
}

int main() {
  std::vector<u32> in(768), out(128), want(128);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  pipeline<<<1, 128>>>(din, dout, 6);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 i = 0; i < 6; i++)
    for (u32 t = 0; t < 128; t++)
      want[t] = want[t] * 3 + in[i * 128 + 127 - t];
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
