// Executes one matrix instruction, D = A * B + C, once its mnemonic and fields are understood.
#pragma once

#include "simulator/instructions/number_formats.h"

namespace ldsrace::sim {

struct MatrixOperand {
  static constexpr unsigned longestK = 128;
  static constexpr unsigned mostElementsPerLane = 32;

  NumberFormat format;
  unsigned elementsPerLane = 0;
  /// For each k: 64 times the element that holds it, plus the lane of block 0's first row or
  /// column.
  std::array<u16, longestK> places{};
  /// The lane that each lane reads in place of itself (CBSZ, ABID and BLGP).
  std::array<u8, laneCount> laneSources{};
  bool isPermuted = false;
  bool isNegated = false;
  /// Has each lane's scale, an 8-bit exponent, from bit `scaleShift` on.
  RowId scales;
  u32 scaleShift = 0;
};

struct MatrixProduct {
  enum class Accumulator : u8 { F32, I32, F64 };

  Accumulator accumulator = Accumulator::F32;
  /// M, which is also N.
  unsigned size = 0;
  unsigned depth = 0;
  unsigned blocks = 1;
  MatrixOperand a;
  MatrixOperand b;
  /// Every 32 values of k have a scale.
  bool isScaled = false;
  /// XF32 keeps ten bits of each mantissa.
  bool isReducedPrecision = false;
  bool negatesC = false;
  /// C is a constant, in as many rows as one element takes.
  bool isCUniform = false;
  /// A has two of every four elements. Which two is in `sparseIndices`, from bit `sparseShift` on.
  bool isSparse = false;
  RowId sparseIndices;
  u32 sparseShift = 0;
};

/// EXEC does not apply.
void emitMatrixProduct(Translator& translator, const MatrixProduct& product, RowId d, RowId a,
                       RowId b, RowId c);

} // namespace ldsrace::sim
