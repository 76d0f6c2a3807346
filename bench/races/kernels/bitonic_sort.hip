// Each tile sorted by a bitonic network in LDS. Whether a pair is stored depends on the data.

#include "portability.h"

extern "C" __global__ __launch_bounds__(blockThreads) void bitonic_sort(const unsigned* in,
                                                                        unsigned* out) {
  __shared__ unsigned keys[sortTile];
  size_t base = size_t(blockIdx.x) * sortTile;
  for (unsigned i = threadIdx.x; i < sortTile; i += blockThreads)
    keys[i] = in[base + i];
  __syncthreads();

  for (unsigned run = 2; run <= sortTile; run *= 2) {
    for (unsigned stride = run / 2; stride > 0; stride /= 2) {
      for (unsigned pair = threadIdx.x; pair < sortTile / 2; pair += blockThreads) {
        unsigned low = 2 * pair - (pair & (stride - 1));
        unsigned first = keys[low];
        unsigned second = keys[low + stride];
        if ((first > second) == ((low & run) == 0)) {
          keys[low] = second;
          keys[low + stride] = first;
        }
      }
      __syncthreads();
    }
  }

  for (unsigned i = threadIdx.x; i < sortTile; i += blockThreads)
    out[base + i] = keys[i];
}
