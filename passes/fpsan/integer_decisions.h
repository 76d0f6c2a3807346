// Finds where floats become integers that steer a program: conversions, and tests on their bits.
#pragma once

#include "passes/fpsan/ring_builder.h"

namespace ldsrace::passes::fpsan {

/// Makes each such integer in `functions` a Decision, or else part of the Trace's path. It comes
/// before the arithmetic is rewritten, and leaves the `real` instructions alone. Returns the
/// comparisons that only ask whether a compare-and-swap succeeded, which no run may take from
/// another.
llvm::DenseSet<const llvm::Value*>
traceIntegerDecisions(RingBuilder& ring, llvm::ArrayRef<llvm::Function*> functions,
                      const llvm::DenseSet<const llvm::Value*>& real);

} // namespace ldsrace::passes::fpsan
