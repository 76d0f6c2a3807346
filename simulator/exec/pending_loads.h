// Late loads: memory is read when a load issues, but the result waits here, in the order of the
// hardware's counters, until an `s_waitcnt` covers it.
#pragma once

#include "simulator/exec/micro_op.h"

#include <vector>

namespace ldsrace::sim {

/// A vector memory or DS operation in flight. One that returns nothing has no lanes.
struct PendingLoad {
  LaneMask lanes = 0;
  unsigned rowCount = 0;
  RowId destination;
  /// A load to LDS has lane 0's address in place of a destination.
  bool goesToLds = false;
  u32 ldsAddress = 0;
  std::array<Row, 4> data;
};

/// Operations that retire in order. The counter that tracks them holds less than `capacity`.
template <unsigned capacity>
class LoadQueue {
public:
  unsigned size() const { return issued - retired; }
  bool full() const { return size() == capacity - 1; }
  const PendingLoad& pop() { return entries[retired++ % capacity]; }
  PendingLoad& push() {
    // Starting over keeps the entries in use few, and so in cache.
    if (issued == retired)
      clear();
    return entries[issued++ % capacity];
  }
  void clear() { issued = retired = 0; }

private:
  unsigned issued = 0;
  unsigned retired = 0;
  std::array<PendingLoad, capacity> entries;
};

struct PendingLoads {
  struct Scalar {
    u16 id;
    u32 value;
  };

  /// Scalar loads return in any order, so only `lgkmcnt(0)` covers them.
  std::vector<Scalar> scalars;
  LoadQueue<16> lds;
  LoadQueue<64> vectorMemory;

  void clear() {
    scalars.clear();
    lds.clear();
    vectorMemory.clear();
  }
};

} // namespace ldsrace::sim
