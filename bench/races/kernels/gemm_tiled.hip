// C = A B for square row-major matrices: 64 x 64 tiles of C, and 4 x 4 results a thread.

#include "portability.h"

extern "C" __global__ __launch_bounds__(blockThreads) void gemm_tiled(const float* a,
                                                                      const float* b, float* c,
                                                                      unsigned size) {
  constexpr unsigned depth = 16;
  __shared__ float tileA[gemmTile][depth + 1];
  __shared__ float tileB[depth][gemmTile];
  unsigned t = threadIdx.x;
  unsigned row = t / 16 * 4, column = t % 16 * 4;
  a += size_t(blockIdx.y) * gemmTile * size;
  b += blockIdx.x * gemmTile;
  c += size_t(blockIdx.y) * gemmTile * size + blockIdx.x * gemmTile;

  float sums[4][4] = {};
  for (unsigned base = 0; base < size; base += depth) {
#pragma unroll
    for (unsigned i = 0; i < gemmTile * depth; i += blockThreads) {
      unsigned e = i + t;
      tileA[e / depth][e % depth] = a[e / depth * size + base + e % depth];
      tileB[e / gemmTile][e % gemmTile] = b[(base + e / gemmTile) * size + e % gemmTile];
    }
    __syncthreads();

#pragma unroll
    for (unsigned k = 0; k < depth; k++)
      for (unsigned i = 0; i < 4; i++)
        for (unsigned j = 0; j < 4; j++)
          sums[i][j] += tileA[row + i][k] * tileB[k][column + j];
    __syncthreads();
  }

  for (unsigned i = 0; i < 4; i++)
    for (unsigned j = 0; j < 4; j++)
      c[(row + i) * size + column + j] = sums[i][j];
}
