// Carries out a vector memory instruction once its addresses are known, whichever way it forms
// them.
#pragma once

#include "simulator/exec/wave.h"
#include "simulator/instructions/memory_operations.h"

namespace ldsrace::sim {

/// A lane's address is `high:low` plus `base`.
struct FlatAddresses {
  enum class Reach : u8 { Global, Scratch, Anywhere };

  static constexpr u8 sc0 = 1;
  static constexpr u8 sc1 = 2;

  Reach reach = Reach::Global;
  RowId low;
  RowId high;
  /// For `Scratch` the sum is an offset of 32 bits, and `high` is not used.
  ScalarOperand base;
  /// The pair of scalar registers that says which lanes take part.
  u16 lanes = scalar::exec;
  /// The instruction's `sc0` and `sc1` bits.
  u8 scope = 0;
};

void emitLoad(Translator& translator, const FlatAddresses& addresses, unsigned bytes, RowId result);
void emitStore(Translator& translator, const FlatAddresses& addresses, unsigned bytes, RowId data);
void emitAtomic(Translator& translator, const FlatAddresses& addresses,
                const AtomicOperation& atomic, RowId data, RowId result);

/// Where `bytes` bytes of global memory are, or a fault. A read may run past the end of a range as
/// far as it is aligned, since the compiler widens such loads.
u8* findInGlobalMemory(Wave& wave, const MicroOp& op, AccessKind kind, u64 address, unsigned bytes);

} // namespace ldsrace::sim
