// The items of each tile that are below a limit, in their order. Ballots give each its rank, and
// they are packed in LDS, at addresses that come from the data, so that the stores coalesce.

#include "portability.h"

extern "C" __global__ __launch_bounds__(blockThreads) void compact(const unsigned* in,
                                                                   unsigned* out, unsigned* counts,
                                                                   unsigned limit) {
  constexpr unsigned items = compactTile / blockThreads;
  __shared__ unsigned waveCounts[blockWaves];
  __shared__ unsigned packed[compactTile];
  size_t base = size_t(blockIdx.x) * compactTile;
  unsigned values[items];
  unsigned ranks[items];
  unsigned kept = 0;
#pragma unroll
  for (unsigned i = 0; i < items; i++) {
    values[i] = in[base + (waveId() * items + i) * waveSize + laneId()];
    LaneMask keepers = waveBallot(values[i] < limit);
    ranks[i] = kept + countLanesBelow(keepers);
    kept += countLanes(keepers);
  }
  if (laneId() == 0)
    waveCounts[waveId()] = kept;
  __syncthreads();

  unsigned offset = 0;
  unsigned total = 0;
  for (unsigned wave = 0; wave < blockWaves; wave++) {
    offset += wave < waveId() ? waveCounts[wave] : 0;
    total += waveCounts[wave];
  }
  for (unsigned i = 0; i < items; i++)
    if (values[i] < limit)
      packed[offset + ranks[i]] = values[i];
  __syncthreads();

  for (unsigned i = threadIdx.x; i < total; i += blockThreads)
    out[base + i] = packed[i];
  if (threadIdx.x == 0)
    counts[blockIdx.x] = total;
}
