// A variable that one thread updates in a loop is not loaded by the others ahead of that loop.
// Nor is one that a function reads for one thread loaded by all of its callers.
// RUN: %hipcc_ldsrace -O3 %s -o %t
// RUN: %run -- %t
// RUN: exits 1 %run -- %t twice 2>&1 | FileCheck %s
#include <hip/hip_runtime.h>

__device__ __attribute__((noinline)) void markIn(int& bits, const int* wanted, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    if (wanted[i])
      bits |= i;
}

__device__ __attribute__((noinline)) int readIf(const int& word, bool isWanted) {
  return isWanted ? word : 0;
}

__global__ void readThroughReference(int* out) {
  __shared__ int words[2];
  if (threadIdx.x < 2)
    words[threadIdx.x] = out[threadIdx.x];
  out[threadIdx.x] = readIf(words[threadIdx.x % 2], threadIdx.x < 64);
}

__global__ void mark(const int* __restrict__ wanted, int count, int* out) {
  __shared__ int bits;
  if (threadIdx.x == 0)
    bits = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    if (wanted[i])
      bits |= i; // CHECK: loop_promotion.hip:[[@LINE]]
  __syncthreads();
  markIn(bits, wanted, count);
  __syncthreads();
  out[threadIdx.x] = bits;
}

int main(int argc, char**) {
  constexpr int count = 512;
  int* data = nullptr;
  if (hipMallocManaged(&data, 2 * count * sizeof(int)) != hipSuccess)
    return 2;
  for (int i = 0; i < count; ++i)
    data[i] = i == 70 || (argc > 1 && i == 1);
  mark<<<1, 128>>>(data, count, data + count);
  readThroughReference<<<1, 128>>>(data + count);
  return hipDeviceSynchronize() != hipSuccess;
}
