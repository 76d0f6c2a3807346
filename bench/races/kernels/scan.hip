// The running sum of each row. A tile is loaded striped, and passes through LDS so that each thread
// scans neighbouring items.

#include "portability.h"

// Padding keeps the blocked accesses free of bank conflicts.
__device__ static unsigned padded(unsigned index) { return index + index / 32; }

extern "C" __global__ __launch_bounds__(blockThreads) void scan(const unsigned* in, unsigned* out,
                                                                unsigned rowLength) {
  constexpr unsigned items = scanTile / blockThreads;
  __shared__ unsigned tile[scanTile + scanTile / 32];
  __shared__ unsigned waveTotals[blockWaves];
  unsigned t = threadIdx.x;
  in += size_t(blockIdx.x) * rowLength;
  out += size_t(blockIdx.x) * rowLength;

  unsigned carry = 0;
  for (unsigned base = 0; base < rowLength; base += scanTile) {
#pragma unroll
    for (unsigned i = 0; i < scanTile; i += blockThreads)
      tile[padded(i + t)] = base + i + t < rowLength ? in[base + i + t] : 0;
    __syncthreads();

    unsigned sums[items];
    unsigned total = 0;
    for (unsigned i = 0; i < items; i++)
      sums[i] = total += tile[padded(t * items + i)];
    unsigned inclusive = waveInclusiveSum(total);
    if (laneId() == waveSize - 1)
      waveTotals[waveId()] = inclusive;
    __syncthreads();

    unsigned prefix = carry + inclusive - total;
    for (unsigned wave = 0; wave < blockWaves; wave++) {
      prefix += wave < waveId() ? waveTotals[wave] : 0;
      carry += waveTotals[wave];
    }
    for (unsigned i = 0; i < items; i++)
      tile[padded(t * items + i)] = prefix + sums[i];
    __syncthreads();

#pragma unroll
    for (unsigned i = 0; i < scanTile; i += blockThreads)
      if (base + i + t < rowLength)
        out[base + i + t] = tile[padded(i + t)];
  }
}
