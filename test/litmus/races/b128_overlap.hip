// EXPECT: race
// A 4-byte store by wave 1 lands on the last dword of one of wave 0's 16-byte stores.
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
using u32x4 = u32 __attribute__((ext_vector_type(4)));

__global__ void patch(const u32* in, u32* out, u32 word) {
  __shared__ u32x4 q[64];
  u32* s = (u32*)q;
  u32 t = threadIdx.x;
  if (t < 64)
    q[t] = ((const u32x4*)in)[t]; // RACE
  if (t == 100)
    s[word] = in[256]; // RACE
  __syncthreads();
  out[t] = s[t] + s[t + 128];
}

int main() {
  std::vector<u32> in(260), out(128);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  patch<<<1, 128>>>(din, dout, 40 * 4 + 3);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
