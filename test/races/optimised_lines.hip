// Accesses keep their lines when the optimiser hoists or merges them.
// RUN: judge-races %s %t -O2
// RUN: exits 1 %run -- %t.exe 2> %t.log
// RUN: FileCheck %s < %t.log
// RUN: FileCheck %s --check-prefix MERGED < %t.log
#include "Inputs/harness.h"

#include <algorithm>

__device__ u32 weightedSum(const u32* weight, const u32* in, u32 count) {
  u32 sum = 0;
  for (u32 i = 0; i < count; ++i)
    sum = sum * 3 + in[i] + *weight; // RACE
  return sum;
}

// CHECK: #0 weightedSum {{.*}}optimised_lines.hip:[[@LINE-4]]:
// CHECK: #1 hoisted {{.*}}optimised_lines.hip:[[@LINE+5]]:
__global__ void hoisted(const u32* in, u32* out) {
  __shared__ u32 words[128];
  u32 t = threadIdx.x;
  words[t] = t; // RACE
  out[t] = weightedSum(&words[t ^ 64], in, in[8]);
}

// MERGED: The optimiser merged it with {{.*}}optimised_lines.hip:[[@LINE+7]]:
__global__ void mergedStores(const u32* in, u32* out) {
  __shared__ u32 flag;
  u32 t = threadIdx.x;
  if (t == 0)
    flag = in[0]; // RACE
  else if (t == 64)
    flag = 7; // RACE
  __syncthreads();
  out[t] = flag;
}

// The compiler has its own std::max for device code, which is no more the user's than HIP's.
__global__ void throughStdMax(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = in[threadIdx.x];                        // RACE
  out[threadIdx.x] = std::max(words[threadIdx.x ^ 64], in[0]); // RACE
}

int main() {
  run(throughStdMax);
  run(hoisted);
  run(mergedStores);
}
