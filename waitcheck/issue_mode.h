// The two modes that change what a vector instruction does: VSKIP and register indexing.
#pragma once

#include "waitcheck/graph.h"
#include "waitcheck/scalar_values.h"

namespace ldsrace::waitcheck {

struct IssueMode {
  static constexpr int16_t unknownIndex = -1;
  static constexpr uint32_t maxIndex = 0xff;

  bool skipsVectors = false;
  /// One bit for each of src0, src1, src2 and the destination. Not zero while indexing is on.
  uint8_t indexedOperands = 0;
  int16_t index = 0;

  /// The modes that may hold after `instruction`, given the values before it.
  [[nodiscard]] llvm::SmallVector<IssueMode, 2> after(const isa::Instruction& instruction,
                                                      const ScalarState& values) const;

  /// The mode once `steps` have run, which may write M0.
  [[nodiscard]] IssueMode atEndOf(llvm::ArrayRef<Step> steps) const;

  /// The steps that `steps` amount to in this mode.
  llvm::ArrayRef<Step> apply(llvm::ArrayRef<Step> steps, Arena& storage) const;

  auto operator<=>(const IssueMode&) const = default;
};

/// An instruction with an unknown index, given that the index is from `least` to `least + doubt`.
isa::Instruction withIndexIn(const isa::Instruction& indexed, unsigned least, unsigned doubt);

} // namespace ldsrace::waitcheck
