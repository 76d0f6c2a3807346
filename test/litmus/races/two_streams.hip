// EXPECT: clean
// Two race-free kernels, one of them an atomic histogram, run in two streams with the same
// workgroup numbers and LDS offsets.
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

__global__ void histogram(const u32* in, u32* out) {
  __shared__ u32 bins[128];
  u32 t = threadIdx.x, g = blockIdx.x * 128 + t;
  bins[t] = 0;
  __syncthreads();
  atomicAdd(&bins[in[g] % 13], 1u);
  __syncthreads();
  out[g] += bins[t];
}
__global__ void reverse(const u32* in, u32* out) {
  __shared__ u32 s[128];
  u32 t = threadIdx.x, g = blockIdx.x * 128 + t;
  s[127 - t] = in[g];
  __syncthreads();
  out[g] += s[t];
}

int main() {
  std::vector<u32> in(1024), out(2048), want(2048);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  hipStream_t one, two;
  OK(hipStreamCreate(&one));
  OK(hipStreamCreate(&two));
  for (int i = 0; i < 3; i++) {
    histogram<<<8, 128, 0, one>>>(din, dout);
    reverse<<<8, 128, 0, two>>>(din, dout + 1024);
  }
  OK(hipStreamSynchronize(one));
  OK(hipStreamSynchronize(two));
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 g = 0; g < 1024; g++) {
    want[g / 128 * 128 + in[g] % 13] += 3;
    want[1024 + g] = 3 * in[g ^ 127];
  }
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
