// Lane masks that are used as numbers, as in a count of the active lanes. The result then depends
// on how many lanes a wave has, even where all else is the same in every wave.
#pragma once

#include "waitcheck/graph.h"

#include <llvm/ADT/DenseSet.h>

namespace ldsrace::waitcheck {

/// The addresses of the instructions that may do so.
llvm::DenseSet<uint64_t> findMaskArithmetic(const Graph& graph);

} // namespace ldsrace::waitcheck
