// EXPECT: clean
// Only wave 0 reads x, although the optimiser would like to run that load in every wave and drop
// the value.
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

__global__ void add_in_first_wave(const u32* in, u32* out) {
  __shared__ u32 x[2];
  u32 t = threadIdx.x;
  if (t == 0)
    x[0] = in[0], x[1] = in[1];
  __syncthreads();
  if (t == 0)
    x[in[2] & 1] = in[3];
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
  __builtin_amdgcn_wave_barrier();
  u32 v = in[t];
  if (t < 64)
    v += x[0];
  out[t] = v;
}

int main() {
  std::vector<u32> in(256), out(256);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = 10 * i + 4;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  add_in_first_wave<<<1, 256>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 t = 0; t < out.size(); t++)
    if (out[t] != in[t] + (t < 64 ? in[3] : 0))
      return 1;
  return 0;
}
