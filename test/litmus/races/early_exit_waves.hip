// EXPECT: clean
// Waves end one at a time just after a barrier, and the barriers of the remaining waves still order
// every exchange.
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

__global__ void dwindle(const u32* in, u32* out) {
  __shared__ u32 s[256];
  u32 t = threadIdx.x, v = in[t];
  u32 wave = __builtin_amdgcn_readfirstlane(t / 64);
  for (u32 live = 4; live > 1; live--) {
    s[t] = v;
    __syncthreads();
    if (wave == live - 1)
      return;
    v = v * 3 + s[t + 64];
    __syncthreads();
  }
  out[t] = v;
}

int main() {
  std::vector<u32> in(256), out(64), want(64);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  dwindle<<<1, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 live = 4; live > 1; live--)
    for (u32 t = 0; t < (live - 1) * 64; t++)
      in[t] = in[t] * 3 + in[t + 64];
  for (u32 t = 0; t < 64; t++)
    want[t] = in[t];
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
