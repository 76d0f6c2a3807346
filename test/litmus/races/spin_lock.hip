// EXPECT: clean
// One lane of each wave updates the plain totals only while it holds an acquire/release lock.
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

__global__ void locked_sum(const u32* in, u32* out, u32 rounds) {
  __shared__ u32 lock, sum, visits;
  u32 t = threadIdx.x;
  if (t == 0)
    lock = sum = visits = 0;
  __syncthreads();
  if (t % 64 == 0) {
    for (u32 r = 0; r < rounds; r++) {
      while (__hip_atomic_exchange(&lock, 1u, __ATOMIC_ACQUIRE, WG))
        __builtin_amdgcn_s_sleep(1);
      sum += in[r * 4 + t / 64];
      visits += 1;
      __hip_atomic_store(&lock, 0u, __ATOMIC_RELEASE, WG);
    }
  }
  __syncthreads();
  if (t == 255) {
    out[0] = sum;
    out[1] = visits;
  }
}

int main() {
  std::vector<u32> in(20), out(2), want(2);
  for (u32 i = 0; i < in.size(); i++)
    in[i] = (i * i + 7 * i + 1) * 2654435761u >> 8;
  u32 *din, *dout;
  OK(hipMalloc(&din, in.size() * 4));
  OK(hipMalloc(&dout, out.size() * 4));
  OK(hipMemcpy(din, in.data(), in.size() * 4, hipMemcpyHostToDevice));
  OK(hipMemcpy(dout, out.data(), out.size() * 4, hipMemcpyHostToDevice));
  locked_sum<<<1, 256>>>(din, dout, 5);
  OK(hipGetLastError());
  OK(hipMemcpy(out.data(), dout, out.size() * 4, hipMemcpyDeviceToHost));
  for (u32 x : in) {
    want[0] += x;
    want[1]++;
  }
  std::puts(out == want ? "right" : "WRONG");
  return out == want ? 0 : 1;
}
