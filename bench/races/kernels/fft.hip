// A batch of complex transforms, one a block: radix-4 Stockham passes, in place in LDS.

#include "portability.h"

__device__ static float2 plus(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }
__device__ static float2 minus(float2 a, float2 b) { return make_float2(a.x - b.x, a.y - b.y); }
__device__ static float2 times(float2 a, float2 b) {
  return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

extern "C" __global__ __launch_bounds__(blockThreads) void fft(const float2* in, float2* out,
                                                               const float2* twiddles) {
  __shared__ float2 points[fftPoints];
  unsigned t = threadIdx.x;
  size_t base = size_t(blockIdx.x) * fftPoints;
  for (unsigned r = 0; r < 4; r++)
    points[t + r * blockThreads] = in[base + t + r * blockThreads];

  for (unsigned length = 1; length < fftPoints; length *= 4) {
    unsigned k = t % length;
    float2 v[4];
    for (unsigned r = 0; r < 4; r++)
      v[r] = times(points[t + r * blockThreads], twiddles[r * k * (blockThreads / length)]);
    __syncthreads();

    float2 evenSum = plus(v[0], v[2]), evenDifference = minus(v[0], v[2]);
    float2 oddSum = plus(v[1], v[3]), oddDifference = minus(v[1], v[3]);
    float2 rotated = make_float2(oddDifference.y, -oddDifference.x);
    unsigned first = (t - k) * 4 + k;
    points[first] = plus(evenSum, oddSum);
    points[first + length] = plus(evenDifference, rotated);
    points[first + 2 * length] = minus(evenSum, oddSum);
    points[first + 3 * length] = minus(evenDifference, rotated);
    __syncthreads();
  }

  for (unsigned r = 0; r < 4; r++)
    out[base + t + r * blockThreads] = points[t + r * blockThreads];
}
