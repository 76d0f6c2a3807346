// A square matrix transposed through a padded tile, so that loads and stores both coalesce.

#include "portability.h"

extern "C" __global__ __launch_bounds__(blockThreads) void transpose(const float* in, float* out,
                                                                     unsigned size) {
  __shared__ float tile[imageTile][imageTile + 1];
  unsigned x = blockIdx.x * imageTile + threadIdx.x;
  unsigned y = blockIdx.y * imageTile + threadIdx.y;
  for (unsigned row = 0; row < imageTile; row += imageBlockRows)
    if (x < size && y + row < size)
      tile[threadIdx.y + row][threadIdx.x] = in[size_t(y + row) * size + x];
  __syncthreads();

  x = blockIdx.y * imageTile + threadIdx.x;
  y = blockIdx.x * imageTile + threadIdx.y;
  for (unsigned row = 0; row < imageTile; row += imageBlockRows)
    if (x < size && y + row < size)
      out[size_t(y + row) * size + x] = tile[threadIdx.x][threadIdx.y + row];
}
