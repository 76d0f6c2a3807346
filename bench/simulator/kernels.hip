// C = A * B for square row-major matrices, written as such kernels usually are.
#include <hip/hip_runtime.h>

constexpr int tile = 16;

/// One thread per element of C.
extern "C" __global__ void tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float aTile[tile][tile];
  __shared__ float bTile[tile][tile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int column = blockIdx.x * tile + x;
  const int row = blockIdx.y * tile + y;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    aTile[y][x] = a[row * n + start + x];
    bTile[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k)
      sum += aTile[y][k] * bTile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

using Halves = _Float16 __attribute__((ext_vector_type(8)));
using Floats = float __attribute__((ext_vector_type(4)));

/// Four waves make a 64x64 tile of C from half-precision inputs. B is given transposed.
extern "C" __global__ __launch_bounds__(256) void mfma(const Halves* a, const Halves* bTransposed,
                                                       float* c, int n) {
  __shared__ Halves aTile[64][4 + 1];
  __shared__ Halves bTile[64][4 + 1];
  const int thread = threadIdx.x;
  const int lane = thread % 64;
  const int waveRow = thread / 128 * 32;
  const int waveColumn = thread / 64 % 2 * 32;
  Floats sums[2][2] = {};
  for (int start = 0; start < n / 8; start += 4) {
    aTile[thread / 4][thread % 4] =
        a[(blockIdx.y * 64 + thread / 4) * (n / 8) + start + thread % 4];
    bTile[thread / 4][thread % 4] =
        bTransposed[(blockIdx.x * 64 + thread / 4) * (n / 8) + start + thread % 4];
    __syncthreads();
    for (int i = 0; i < 2; ++i)
      for (int j = 0; j < 2; ++j)
        sums[i][j] = __builtin_amdgcn_mfma_f32_16x16x32_f16(
            aTile[waveRow + 16 * i + lane % 16][lane / 16],
            bTile[waveColumn + 16 * j + lane % 16][lane / 16], sums[i][j], 0, 0, 0);
    __syncthreads();
  }
  for (int i = 0; i < 2; ++i)
    for (int j = 0; j < 2; ++j)
      for (int element = 0; element < 4; ++element)
        c[(blockIdx.y * 64 + waveRow + 16 * i + lane / 16 * 4 + element) * n + blockIdx.x * 64 +
          waveColumn + 16 * j + lane % 16] = sums[i][j][element];
}
