// C = A B for square row-major matrices: 128 x 128 tiles of C, and 8 x 8 results a thread. The next
// slice is fetched into registers during the products, and stored to the other LDS buffer.

#include "portability.h"

constexpr unsigned depth = 8;

struct alignas(16) Slice {
  float a[depth][wideGemmTile + 4]; // transposed
  float b[depth][wideGemmTile];
};

__device__ static void storeSlice(Slice& slice, float4 fromA, float4 fromB) {
  unsigned t = threadIdx.x;
  slice.a[t % 2 * 4][t / 2] = fromA.x;
  slice.a[t % 2 * 4 + 1][t / 2] = fromA.y;
  slice.a[t % 2 * 4 + 2][t / 2] = fromA.z;
  slice.a[t % 2 * 4 + 3][t / 2] = fromA.w;
  *reinterpret_cast<float4*>(&slice.b[t / 32][t % 32 * 4]) = fromB;
}

// A thread's eight rows or columns are two runs of four, half a tile apart.
__device__ static unsigned spread(unsigned i) { return i / 4 * (wideGemmTile / 2) + i % 4; }

extern "C" __global__ __launch_bounds__(blockThreads) void gemm_double_buffered(const float* a,
                                                                                const float* b,
                                                                                float* c,
                                                                                unsigned size) {
  __shared__ Slice slices[2];
  unsigned t = threadIdx.x;
  unsigned row = t / 16 * 4, column = t % 16 * 4;
  a += size_t(blockIdx.y * wideGemmTile + t / 2) * size + t % 2 * 4;
  b += t / 32 * size + blockIdx.x * wideGemmTile + t % 32 * 4;
  c += size_t(blockIdx.y) * wideGemmTile * size + blockIdx.x * wideGemmTile;
  float4 fromA = *reinterpret_cast<const float4*>(a);
  float4 fromB = *reinterpret_cast<const float4*>(b);
  storeSlice(slices[0], fromA, fromB);
  __syncthreads();

  float sums[8][8] = {};
  for (unsigned next = depth, current = 0; next <= size; next += depth, current ^= 1) {
    if (next < size) {
      fromA = *reinterpret_cast<const float4*>(a + next);
      fromB = *reinterpret_cast<const float4*>(b + size_t(next) * size);
    }
    const Slice& slice = slices[current];
#pragma unroll
    for (unsigned k = 0; k < depth; k++)
#pragma unroll
      for (unsigned i = 0; i < 8; i++)
#pragma unroll
        for (unsigned j = 0; j < 8; j++)
          sums[i][j] += slice.a[k][row + spread(i)] * slice.b[k][column + spread(j)];
    if (next < size)
      storeSlice(slices[current ^ 1], fromA, fromB);
    __syncthreads();
  }

#pragma unroll
  for (unsigned i = 0; i < 8; i++)
#pragma unroll
    for (unsigned j = 0; j < 8; j++)
      c[(row + spread(i)) * size + column + spread(j)] = sums[i][j];
}
