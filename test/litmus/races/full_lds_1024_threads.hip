// EXPECT: race
// With all 160 KiB of LDS and 1024 threads in use, waves 14 and 15 conflict on the very last word.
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

__global__ void __launch_bounds__(1024) sample(const u32* in, u32* out, u32 last) {
  __shared__ u32 s[40960];
  u32 t = threadIdx.x;
  for (u32 i = t; i < 40960; i += 1024)
    s[i] = in[t] + i;
  __syncthreads();
  if (t == 1023)
    s[last] = in[0];                 // RACE
  out[t] = s[last - (t ^ 900) * 40]; // RACE
}

int main() {
  std::vector<u32> in(1024), out(1024);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  sample<<<1, 1024>>>(din, dout, 40959);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
