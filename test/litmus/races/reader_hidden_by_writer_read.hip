// EXPECT: race
// Wave 0 reads, then wave 1 reads and writes the same word; the relaxed flag fixes that sequence
// but orders nothing.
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
#define WG __HIP_MEMORY_SCOPE_WORKGROUP

__global__ void bump(const u32* in, u32* out) {
  __shared__ u32 word, go;
  volatile u32* p = &word;
  u32 t = threadIdx.x;
  if (t == 0) {
    word = in[0];
    go = 0;
  }
  __syncthreads();
  if (t == 0) {
    out[0] = *p; // RACE
    __hip_atomic_store(&go, 1u, __ATOMIC_RELAXED, WG);
  }
  if (t == 64) {
    while (!__hip_atomic_load(&go, __ATOMIC_RELAXED, WG))
      __builtin_amdgcn_s_sleep(1);
    u32 old = *p;
    *p = old + 1; // RACE
  }
  __syncthreads();
  if (t == 1)
    out[1] = *p;
}

int main() {
  std::vector<u32> in(1), out(2);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  bump<<<1, 128>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
