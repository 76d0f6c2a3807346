// EXPECT: race
// Two waves exchange words without a barrier through generic pointers that only turn out to be LDS
// at run time.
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

__device__ __attribute__((noinline)) void put(u32* p, u32 i, u32 v) {
  p[i] = v; // RACE
}
__device__ __attribute__((noinline)) u32 get(const u32* p, u32 i) {
  return p[i]; // RACE
}
__global__ void exchange(const u32* in, u32* out, u32* spill) {
  __shared__ u32 s[128];
  u32* work = spill ? spill : s;
  u32 t = threadIdx.x;
  put(work, t, in[t]);
  out[t] = get(work, t ^ 64);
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
  exchange<<<1, 128>>>(din, dout, nullptr);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
