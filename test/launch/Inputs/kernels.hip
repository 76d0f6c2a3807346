#include <hip/hip_runtime.h>

namespace blas {
__global__ void scale(const float* in, float* out, float factor, unsigned char offset) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * factor + offset;
}
} // namespace blas

struct Job {
  short start;
  int* out;
  double step;
};

__global__ __launch_bounds__(64) void ramp(Job job) {
  job.out[threadIdx.x] = job.start + threadIdx.x * job.step;
}

// Unmangled, so nothing says what types it takes.
extern "C" __global__ void reverse(int* data, int isSynchronised) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = data[threadIdx.x];
  if (isSynchronised)
    __syncthreads();
  data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}
