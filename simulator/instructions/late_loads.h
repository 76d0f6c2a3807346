// Where a memory instruction puts its result, and when the wave sees it: at once, or with late
// loads only when a wait retires the instruction.
#pragma once

#include "simulator/exec/translator.h"
#include "simulator/exec/wave.h"

namespace ldsrace::sim {

enum class Counter {
  Lds,
  VectorMemory,
  /// A `flat_` instruction: the lanes in `scalar::ldsLanes` are on the first, the rest on the
  /// second.
  Either
};

/// The rows that an instruction should load into, which `emitDelivery` then hands to `destination`.
RowId landingRows(Translator& translator, RowId destination, unsigned rowCount);

/// Ends every instruction that a counter counts. `rowCount` is 0 if it returns nothing.
void emitDelivery(Translator& translator, Counter counter, RowId landing = {},
                  RowId destination = {}, unsigned rowCount = 0);

/// Ends a load to LDS, whose data is in temporaries. Lane 0 writes at M0 + `offset`.
void emitDeliveryToLds(Translator& translator, RowId landing, unsigned rowCount, u32 offset);

/// The handler of a scalar load calls this for each dword.
LDSRACE_INLINE void deliverScalar(Wave& wave, bool late, u16 id, u32 value) {
  if (late)
    wave.pending->scalars.push_back({id, value});
  else
    wave.scalars[id] = value;
}

/// Delivers what an `s_waitcnt` with these counts covers.
void emitRetirement(Translator& translator, unsigned vmcnt, unsigned lgkmcnt);

} // namespace ldsrace::sim
