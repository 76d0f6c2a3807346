// EXPECT: clean
// Four waves read and write different bytes and halves of the same dwords, which do not overlap.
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

__global__ void interleave(const u32* in, u32* out) {
  __shared__ unsigned char b[256];
  __shared__ unsigned short h[256];
  u32 t = threadIdx.x, mine = t % 64 * 4 + t / 64;
  b[mine] = in[t];
  h[mine] = in[t] >> 8;
  __syncthreads();
  b[mine ^ 1] += 3;
  h[mine ^ 1] += 5;
  __syncthreads();
  out[t] = b[t] | u32(h[t]) << 8;
}

int main() {
  std::vector<u32> in(256), out(256), want(256);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  interleave<<<1, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 t = 0; t < 256; t++)
    want[t % 64 * 4 + t / 64] = ((in[t] + 3) & 0xff) | (((in[t] >> 8) + 5) & 0xffff) << 8;
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
