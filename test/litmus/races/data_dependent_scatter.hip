// EXPECT: race
// The index table is a permutation but for one duplicate, which sends threads 3 and 200 to the same
// word.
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

__global__ void scatter(const u32* index, u32* out) {
  __shared__ u32 s[256];
  u32 t = threadIdx.x;
  s[t] = 0;
  __syncthreads();
  s[index[t]] = t + 1; // RACE
  __syncthreads();
  out[t] = s[t];
}

int main() {
  std::vector<u32> in(256), out(256);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  for (u32 i = 0; i < 256; i++)
    in[i] = (i * 37 + 11) % 256;
  in[200] = in[3];
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  scatter<<<1, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
