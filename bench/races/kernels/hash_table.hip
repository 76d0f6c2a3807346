// A group-by sum. A block aggregates its tile in an LDS hash table with linear probing, and adds
// each group to global memory once. A key that finds no slot goes straight to global memory.

#include "portability.h"

extern "C" __global__ __launch_bounds__(blockThreads) void hash_table(const unsigned* keys,
                                                                      const unsigned* values,
                                                                      unsigned* groupSums) {
  constexpr unsigned empty = ~0U;
  constexpr unsigned probeLimit = 16;
  __shared__ unsigned slotKeys[hashSlots];
  __shared__ unsigned slotSums[hashSlots];
  for (unsigned slot = threadIdx.x; slot < hashSlots; slot += blockThreads) {
    slotKeys[slot] = empty;
    slotSums[slot] = 0;
  }
  __syncthreads();

  for (unsigned i = threadIdx.x; i < hashTile; i += blockThreads) {
    unsigned key = keys[size_t(blockIdx.x) * hashTile + i];
    unsigned value = values[size_t(blockIdx.x) * hashTile + i];
    unsigned probe = 0;
    for (; probe < probeLimit; probe++) {
      unsigned slot = ((key * 2654435761U >> 16) + probe) % hashSlots;
      unsigned owner = atomicCAS(&slotKeys[slot], empty, key);
      if (owner == empty || owner == key) {
        atomicAdd(&slotSums[slot], value);
        break;
      }
    }
    if (probe == probeLimit)
      atomicAdd(&groupSums[key], value);
  }
  __syncthreads();

  for (unsigned slot = threadIdx.x; slot < hashSlots; slot += blockThreads)
    if (slotKeys[slot] != empty)
      atomicAdd(&groupSums[slotKeys[slot]], slotSums[slot]);
}
