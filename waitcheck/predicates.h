// Finds comparisons that several branches make of the same unchanged registers, such as a loop
// count tested against zero once before the loads and again before their wait.
#pragma once

#include "waitcheck/graph.h"

namespace ldsrace::waitcheck {

/// A predicate's truth is kept in a register number that the hardware does not use.
struct BlockPredicates {
  /// Those whose operands the block writes.
  RegisterSet killed;
  /// The one that the block's branch tests, or 0.
  uint16_t tested = 0;
  bool isTakenIfTrue = false;
};

/// A comparison as Equal, Less, LessSigned or BitIsSet. Any other operator stays as it is.
struct BasicRelation {
  isa::Operator op;
  bool isSwapped = false;
  bool isNegated = false;
};
BasicRelation basicRelationOf(isa::Operator op);

/// One for each block.
std::vector<BlockPredicates> findPredicates(const Graph& graph);

/// Whether the predicate of one of some branches is tested twice on a path, with no change between.
bool hasRepeatedTest(const Graph& graph, llvm::ArrayRef<BlockId> branches);

} // namespace ldsrace::waitcheck
