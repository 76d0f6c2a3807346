// Which FLAT accesses may go to LDS. A pointer into LDS means nothing outside its workgroup, so the
// host passes none: each is made from the shared aperture, by the routine or by code around it.
#pragma once

#include "waitcheck/graph.h"

#include <llvm/ADT/DenseSet.h>

namespace ldsrace::waitcheck {

/// The addresses of their instructions.
llvm::DenseSet<uint64_t> findFlatAccessesToLds(const Graph& graph, const Routine& routine);

} // namespace ldsrace::waitcheck
