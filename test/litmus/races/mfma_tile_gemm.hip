// EXPECT: clean
// A four-wave MFMA product stages each K tile in LDS with a barrier before and after its use.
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

using f16x4 = _Float16 __attribute__((ext_vector_type(4)));
using f32x4 = float __attribute__((ext_vector_type(4)));
// C (32x32) = A (32 x depth) times the transpose of B (32 x depth), on small integers.
__global__ void gemm(const u32* a, const u32* b, u32* c, u32 depth) {
  __shared__ f16x4 sa[32][5], sb[32][5]; // 16 halves a row, plus padding
  u32 t = threadIdx.x, lane = t % 64, row0 = t / 128 * 16, col0 = t / 64 % 2 * 16;
  f32x4 acc = {0, 0, 0, 0};
  for (u32 k0 = 0; k0 < depth; k0 += 16) {
    for (u32 e = t; e < 512; e += 256) {
      u32 from = e / 16 * depth + k0 + e % 16;
      ((_Float16*)sa[e / 16])[e % 16] = (_Float16)(float)a[from];
      ((_Float16*)sb[e / 16])[e % 16] = (_Float16)(float)b[from];
    }
    __syncthreads();
    f16x4 fa = sa[row0 + lane % 16][lane / 16], fb = sb[col0 + lane % 16][lane / 16];
    acc = __builtin_amdgcn_mfma_f32_16x16x16f16(fa, fb, acc, 0, 0, 0);
    __syncthreads();
  }
  for (u32 r = 0; r < 4; r++)
    c[(row0 + lane / 16 * 4 + r) * 32 + col0 + lane % 16] = (u32)acc[r];
}

int main() {
  std::vector<u32> in(4096), out(1024), want(1024);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  for (u32& x : in)
    x %= 7;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  gemm<<<1, 256>>>(din, din + 2048, dout, 64);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 m = 0; m < 32; m++)
    for (u32 n = 0; n < 32; n++)
      for (u32 k = 0; k < 64; k++)
        want[m * 32 + n] += in[m * 64 + k] * in[2048 + n * 64 + k];
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
