// The loads, stores and atomics that LDS, scalar and vector memory instructions have in common.
#pragma once

#include "simulator/exec/translator.h"
#include "simulator/instructions/lane_access.h"

#include <span>

namespace ldsrace::sim {

struct Transfer {
  /// Which part of the register a `d16` instruction uses.
  enum class Half : u8 { Neither, Low, High };

  /// What follows `global_load_` or `global_store_`, and `ds_read_` or `ds_write_`.
  const char* memoryName;
  const char* ldsName;
  u8 bytes;
  bool isSigned = false;
  Half half = Half::Neither;

  unsigned rows() const { return rowsFor(bytes); }
};

std::span<const Transfer> loadTransfers();
std::span<const Transfer> storeTransfers();

/// Turns what `gather` left in `row` into the load's result. With ECC, which these processors
/// always have, a `d16` load clears the other half.
void emitExtension(Translator& translator, RowId row, const Transfer& transfer);
/// Brings the bytes to store into the low bits.
RowId fetchStoreData(Translator& translator, RowId data, const Transfer& transfer);

struct AtomicOperation {
  /// What follows `global_atomic_`; null if only LDS has the operation.
  const char* memoryName;
  /// What follows `ds_`, with `%` for where `_rtn` goes.
  const char* ldsName;
  u8 bytes;
  u8 operandCount;
  /// The new value. Outside LDS the operands of a compare-and-swap are the other way round.
  u64 (*combine)(u64 old, u64 first, u64 second);

  unsigned rows() const { return bytes / 4; }
  /// Both return the old value. The first is for memory that no other thread uses.
  u64 apply(u8* address, u64 first, u64 second) const;
  u64 applyAtomically(u8* address, u64 first, u64 second) const;

  u64 readOperand(const Row* from, unsigned lane) const {
    return from[0][lane] | (bytes == 8 ? u64{from[1][lane]} << 32 : 0);
  }
  void writeResult(Row* to, unsigned lane, u64 value) const {
    to[0][lane] = value;
    if (bytes == 8)
      to[1][lane] = value >> 32;
  }
};

std::span<const AtomicOperation> atomicOperations();

} // namespace ldsrace::sim
