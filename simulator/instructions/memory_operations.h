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

struct AtomicOperands {
  /// Outside LDS the two of a compare-and-swap are in registers the other way round.
  const Row* first;
  const Row* second;
  /// Gets the values from before. It may be one of the others.
  Row* old;
};

struct AtomicOperation {
  /// What follows `global_atomic_`; null if only LDS has the operation.
  const char* memoryName;
  /// What follows `ds_`, with `%` for where `_rtn` goes.
  const char* ldsName;
  u8 bytes;
  u8 operandCount;
  /// Lane after lane, with ordinary loads and stores.
  void (*apply)(u8* base, const Row& offsets, LaneMask lanes, AtomicOperands operands);

  unsigned rows() const { return bytes / 4; }
  /// For the data registers of an instruction other than a DS one.
  AtomicOperands operandsIn(const Row* data, Row* old) const {
    return {data + (operandCount - 1) * rows(), data, old};
  }
  /// The same as `apply`, but atomic even for a host thread that takes no lock.
  void applyForHost(u8* base, const Row& offsets, LaneMask lanes, AtomicOperands operands) const;
};

std::span<const AtomicOperation> atomicOperations();

} // namespace ldsrace::sim
