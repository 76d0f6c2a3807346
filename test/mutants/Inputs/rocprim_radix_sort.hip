// WORKLOAD: radix_sort
// rocPRIM's block radix sort, and then its exchange in the same LDS.

#include "bench/races/kernels/portability.h"

#include <rocprim/block/block_exchange.hpp>
#include <rocprim/block/block_load_func.hpp>
#include <rocprim/block/block_radix_sort.hpp>
#include <rocprim/block/block_store_func.hpp>

extern "C" __global__ __launch_bounds__(blockThreads) void rocprim_radix_sort(const unsigned* in,
                                                                              unsigned* out) {
  constexpr unsigned items = sortTile / blockThreads;
  using Sort = rocprim::block_radix_sort<unsigned, blockThreads, items>;
  using Exchange = rocprim::block_exchange<unsigned, blockThreads, items>;
  __shared__ union {
    Sort::storage_type sort;
    Exchange::storage_type exchange;
  } storage;

  unsigned keys[items];
  rocprim::block_load_direct_blocked(threadIdx.x, in + blockIdx.x * sortTile, keys);
  Sort().sort(keys, storage.sort);
  __syncthreads();
  Exchange().blocked_to_striped(keys, keys, storage.exchange);
  rocprim::block_store_direct_striped<blockThreads>(threadIdx.x, out + blockIdx.x * sortTile, keys);
}
