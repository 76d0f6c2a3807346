// Pairs the barriers at which waves in different code meet: producers and consumers, or two halves
// of a workgroup that run one barrier apart.
#pragma once

#include "waitcheck/origins.h"

namespace ldsrace::waitcheck {

/// Sets Block::otherWavesResume in a graph of copies of `plain`, for which it may add blocks.
void pairBarriers(Graph& graph, const Graph& plain, Origins& origins);

} // namespace ldsrace::waitcheck
