// A 128 x 128 tile of C = A B. Each of four waves makes a quarter, from 32 x 32 x 2 products.

#pragma once

#include "gfx950.h"

constexpr unsigned sliceDepth = 16;

struct alignas(16) MfmaSlice {
  float a[wideGemmTile][sliceDepth];
  float b[sliceDepth][wideGemmTile];
};

struct MfmaTile {
  const float* a;
  const float* b;
  unsigned size;
  Floats16 sums[2][2] = {};

  // A slice of A or of B is two halves, each of four floats a thread.
  __device__ const float* partOfA(unsigned slice, unsigned half) const {
    unsigned row = blockIdx.y * wideGemmTile + half * 64 + threadIdx.x / 4;
    return a + row * size + slice * sliceDepth + threadIdx.x % 4 * 4;
  }
  __device__ const float* partOfB(unsigned slice, unsigned half) const {
    unsigned row = slice * sliceDepth + half * 8 + threadIdx.x / 32;
    return b + row * size + blockIdx.x * wideGemmTile + threadIdx.x % 32 * 4;
  }

  // Issues four loads.
  __device__ __forceinline__ void loadSlice(MfmaSlice& into, unsigned slice) const {
    for (unsigned half = 0; half < 2; half++) {
      loadDirect(into.a[half * 64], partOfA(slice, half));
      loadDirect(into.b[half * 8], partOfB(slice, half));
    }
  }

  __device__ static const float& operandA(const MfmaSlice& slice, unsigned k, unsigned i) {
    return slice.a[waveId() / 2 * 64 + i * 32 + laneId() % 32][k + laneId() / 32];
  }
  __device__ static const float& operandB(const MfmaSlice& slice, unsigned k, unsigned j) {
    return slice.b[k + laneId() / 32][waveId() % 2 * 64 + j * 32 + laneId() % 32];
  }

  __device__ __forceinline__ void multiply(const float (&fromA)[2], const float (&fromB)[2]) {
    for (unsigned i = 0; i < 2; i++)
      for (unsigned j = 0; j < 2; j++)
        sums[i][j] = __builtin_amdgcn_mfma_f32_32x32x2f32(fromA[i], fromB[j], sums[i][j], 0, 0, 0);
  }

  __device__ __forceinline__ void store(float* c) const {
    unsigned row = blockIdx.y * wideGemmTile + waveId() / 2 * 64 + laneId() / 32 * 4;
    unsigned column = blockIdx.x * wideGemmTile + waveId() % 2 * 64 + laneId() % 32;
    for (unsigned i = 0; i < 2; i++)
      for (unsigned j = 0; j < 2; j++)
        for (unsigned r = 0; r < 16; r++)
          c[(row + i * 32 + r / 4 * 8 + r % 4) * size + column + j * 32] = sums[i][j][r];
  }
};
