// Several steps of heat diffusion on a periodic grid. A tile is loaded once with a halo that
// shrinks by one cell a step, and alternates between two LDS buffers.

#include "portability.h"

extern "C" __global__ __launch_bounds__(blockThreads) void stencil(const float* in, float* out,
                                                                   unsigned size) {
  constexpr unsigned halo = stencilSteps;
  constexpr unsigned span = imageTile + 2 * halo;
  __shared__ float heat[2][span][span];
  unsigned left = blockIdx.x * imageTile;
  unsigned top = blockIdx.y * imageTile;
  for (unsigned y = threadIdx.y; y < span; y += imageBlockRows)
    for (unsigned x = threadIdx.x; x < span; x += imageTile)
      heat[0][y][x] =
          in[size_t((top + y + size - halo) % size) * size + (left + x + size - halo) % size];
  __syncthreads();

  for (unsigned step = 1; step <= stencilSteps; step++) {
    const auto& old = heat[(step - 1) % 2];
    for (unsigned y = step + threadIdx.y; y < span - step; y += imageBlockRows)
      for (unsigned x = step + threadIdx.x; x < span - step; x += imageTile)
        heat[step % 2][y][x] = 0.5F * old[y][x] + 0.125F * (old[y - 1][x] + old[y + 1][x] +
                                                            old[y][x - 1] + old[y][x + 1]);
    __syncthreads();
  }

  for (unsigned y = threadIdx.y; y < imageTile; y += imageBlockRows)
    out[size_t(top + y) * size + left + threadIdx.x] =
        heat[stencilSteps % 2][halo + y][halo + threadIdx.x];
}
