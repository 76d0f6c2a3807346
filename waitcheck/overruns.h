// A compiler allows for more threads than a kernel's arrays may have places. No valid launch has a
// wave that indexes a static array past the end of static LDS, so such waves can be left out.
// An access is to a static array if an earlier wave makes it too, within static LDS, and nothing
// chooses between arrays.
#pragma once

#include "waitcheck/footprints.h"
#include "waitcheck/origins.h"

namespace ldsrace::waitcheck {

/// Takes each wave out of the footprints of the blocks that it cannot pass without doing so, before
/// or after. Only for compiled code: other code may run on into dynamic LDS on purpose.
void dropOverrunningWaves(Graph& unrolled, const Graph& plain, Origins& origins,
                          Footprints& footprints, uint32_t staticLdsBytes);

} // namespace ldsrace::waitcheck
