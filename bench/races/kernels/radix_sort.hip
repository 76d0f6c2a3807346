// Each tile sorted eight bits a pass. A wave ranks its keys by matching digits with ballots, the
// block scans the waves' counters, and the keys are scattered to addresses that come from the data.

#include "portability.h"

constexpr unsigned digitBits = 8;
constexpr unsigned digits = 1 << digitBits;
static_assert(digits == blockThreads, "each thread scans one digit");

__device__ static LaneMask lanesWithDigit(unsigned digit) {
  LaneMask peers = ~LaneMask(0);
  for (unsigned bit = 0; bit < digitBits; bit++) {
    bool set = (digit >> bit & 1) != 0;
    LaneMask votes = waveBallot(set);
    peers &= set ? votes : ~votes;
  }
  return peers;
}

extern "C" __global__ __launch_bounds__(blockThreads) void radix_sort(const unsigned* in,
                                                                      unsigned* out) {
  constexpr unsigned items = sortTile / blockThreads;
  __shared__ unsigned counters[blockWaves][digits];
  __shared__ unsigned waveTotals[blockWaves];
  __shared__ unsigned exchanged[sortTile];
  unsigned t = threadIdx.x;
  unsigned first = waveId() * waveSize * items + laneId();
  size_t base = size_t(blockIdx.x) * sortTile;
  unsigned keys[items];
  for (unsigned i = 0; i < items; i++)
    keys[i] = in[base + first + i * waveSize];

  for (unsigned shift = 0; shift < 32; shift += digitBits) {
    for (unsigned digit = laneId(); digit < digits; digit += waveSize)
      counters[waveId()][digit] = 0;
    waveSync();

    unsigned ranks[items];
#pragma unroll
    for (unsigned i = 0; i < items; i++) {
      unsigned digit = (keys[i] >> shift) % digits;
      LaneMask peers = lanesWithDigit(digit);
      unsigned earlier = counters[waveId()][digit];
      waveSync();
      if (countLanesBelow(peers) == 0)
        counters[waveId()][digit] = earlier + countLanes(peers);
      waveSync();
      ranks[i] = earlier + countLanesBelow(peers);
    }
    __syncthreads();

    unsigned counts[blockWaves];
    unsigned total = 0;
    for (unsigned wave = 0; wave < blockWaves; wave++)
      total += counts[wave] = counters[wave][t];
    unsigned inclusive = waveInclusiveSum(total);
    if (laneId() == waveSize - 1)
      waveTotals[waveId()] = inclusive;
    __syncthreads();

    unsigned offset = inclusive - total;
    for (unsigned wave = 0; wave < waveId(); wave++)
      offset += waveTotals[wave];
    for (unsigned wave = 0; wave < blockWaves; wave++) {
      counters[wave][t] = offset;
      offset += counts[wave];
    }
    __syncthreads();

    for (unsigned i = 0; i < items; i++)
      exchanged[counters[waveId()][(keys[i] >> shift) % digits] + ranks[i]] = keys[i];
    __syncthreads();

    for (unsigned i = 0; i < items; i++)
      keys[i] = exchanged[first + i * waveSize];
  }

  for (unsigned i = 0; i < items; i++)
    out[base + first + i * waveSize] = keys[i];
}
