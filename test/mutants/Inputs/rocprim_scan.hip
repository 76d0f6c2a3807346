// WORKLOAD: scan
// rocPRIM's block load, scan and store, which take turns at one piece of LDS.

#include "bench/races/kernels/portability.h"

#include <rocprim/block/block_load.hpp>
#include <rocprim/block/block_scan.hpp>
#include <rocprim/block/block_store.hpp>

extern "C" __global__ __launch_bounds__(blockThreads) void rocprim_scan(const unsigned* in,
                                                                        unsigned* out,
                                                                        unsigned rowLength) {
  constexpr unsigned items = scanTile / blockThreads;
  using Load = rocprim::block_load<unsigned, blockThreads, items,
                                   rocprim::block_load_method::block_load_transpose>;
  using Scan = rocprim::block_scan<unsigned, blockThreads>;
  using Store = rocprim::block_store<unsigned, blockThreads, items,
                                     rocprim::block_store_method::block_store_transpose>;
  __shared__ union {
    Load::storage_type load;
    Scan::storage_type scan;
    Store::storage_type store;
  } storage;

  unsigned carry = 0;
  for (unsigned base = 0; base < rowLength; base += scanTile) {
    size_t first = size_t(blockIdx.x) * rowLength + base;
    unsigned valid = min(scanTile, rowLength - base);
    unsigned values[items];
    Load().load(in + first, values, valid, 0U, storage.load);
    __syncthreads();
    unsigned total;
    Scan().inclusive_scan(values, values, total, storage.scan);
    for (unsigned& value : values)
      value += carry;
    carry += total;
    __syncthreads();
    Store().store(out + first, values, valid, storage.store);
    __syncthreads();
  }
}
