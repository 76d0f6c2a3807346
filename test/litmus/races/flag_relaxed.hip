// EXPECT: race
// The flag is raised and polled with relaxed atomics and no fence, which does not order the
// payload.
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

__global__ void handoff(const u32* in, u32* out) {
  __shared__ u32 payload[64], ready;
  u32 t = threadIdx.x;
  if (t == 0)
    ready = 0;
  __syncthreads();
  if (t < 64) {
    payload[t] = in[t]; // RACE
    __hip_atomic_fetch_add(&ready, 1u, __ATOMIC_RELAXED, WG);
  } else {
    while (__hip_atomic_load(&ready, __ATOMIC_RELAXED, WG) != 64)
      __builtin_amdgcn_s_sleep(1);
    out[t - 64] = payload[63 - t % 64]; // RACE
  }
}

int main() {
  std::vector<u32> in(64), out(128);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  handoff<<<1, 192>>>(din, dout);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  return 0;
}
