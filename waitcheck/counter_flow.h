#pragma once

#include "waitcheck/footprints.h"
#include "waitcheck/graph.h"
#include "waitcheck/result.h"

namespace ldsrace::waitcheck {

struct Hazards {
  std::vector<Finding> findings;
  std::vector<Gap> gaps;
  /// Without footprints: whether an LDS access is outstanding where its bytes may matter.
  bool needsFootprints = false;
};

/// Runs the counter dataflow. Given the footprints of an unrolled graph it finds LDS conflicts, and
/// otherwise register hazards.
Hazards findHazards(const Graph& graph, const Routine& routine, const Footprints* footprints);

} // namespace ldsrace::waitcheck
