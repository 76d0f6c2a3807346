// Launches the kernels that its arguments name, and crashes or hangs where they say so.
#include <hip/hip_runtime.h>

#include <csignal>
#include <string_view>
#include <unistd.h>

template <bool synchronizes>
__device__ void exchange(unsigned* out) {
  __shared__ unsigned words[128];
  words[threadIdx.x] = threadIdx.x;
  if (synchronizes)
    __syncthreads();
  out[threadIdx.x] = words[127 - threadIdx.x];
}

__global__ void clean(unsigned* out) { exchange<true>(out); }
__global__ void racy(unsigned* out) { exchange<false>(out); }

int main(int count, char** arguments) {
  unsigned* out = nullptr;
  if (hipMalloc(&out, 128 * sizeof *out) != hipSuccess)
    return 1;
  for (int i = 1; i < count; ++i) {
    std::string_view word = arguments[i];
    if (word == "crash")
      std::raise(SIGKILL);
    if (word == "hang")
      pause();
    (word == "racy" ? racy : clean)<<<1, 128>>>(out);
    if (hipDeviceSynchronize() != hipSuccess)
      return 1;
  }
}
