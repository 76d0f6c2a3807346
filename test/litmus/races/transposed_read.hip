// EXPECT: clean
// Barriers on both sides separate each wave's transposed load from the other wave's stores to that
// tile.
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
#define LDS __attribute__((address_space(3)))

using i16x4 = short __attribute__((ext_vector_type(4)));
__global__ void energy(const u32* in, u32* out, u32 tiles) {
  __shared__ i16x4 tile[128];
  u32 t = threadIdx.x, acc = 0;
  for (u32 i = 0; i < tiles; i++) {
    for (u32 j = 0; j < 4; j++)
      ((short*)&tile[t])[j] = in[i * 512 + t * 4 + j] % 1000;
    __syncthreads();
    i16x4 v = __builtin_amdgcn_ds_read_tr16_b64_v4i16((LDS i16x4*)&tile[t ^ 64]);
    for (u32 j = 0; j < 4; j++)
      acc += v[j] * v[j];
    __syncthreads();
  }
  // Summed over the wave, the result does not depend on which lane got which element.
  for (int d = 32; d; d >>= 1)
    acc += __shfl_xor(acc, d);
  if (t % 64 == 0)
    out[t / 64] = acc;
}

int main() {
  std::vector<u32> in(1536), out(2), want(2);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  energy<<<1, 128>>>(din, dout, 3);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 i = 0; i < 1536; i++)
    want[(i / 256 % 2) ^ 1] += (in[i] % 1000) * (in[i] % 1000);
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
