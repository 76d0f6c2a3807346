// Looks again at what the dataflow could not clear on the plain graph, with the values of
// registers.
#pragma once

#include "waitcheck/counter_flow.h"

#include <map>
#include <memory>

namespace ldsrace::waitcheck {

/// What has been worked out about addresses, kept from one routine to the next.
class Workspaces {
public:
  struct Workspace {
    explicit Workspace(unsigned threadCount) : values(threadCount), footprints(values) {}

    ThreadValues values;
    Footprints footprints;
  };

  Workspace& forThreads(unsigned threadCount);
  /// Starts afresh if they have grown large.
  void trim();

private:
  std::map<unsigned, std::unique_ptr<Workspace>> workspaces;
};

/// Works out the LDS bytes that each wave touches, and which of those accesses conflict.
/// A routine that fails anyway is spared the search of unusual runs, and its author the noise.
std::vector<Finding> findLdsConflicts(Workspaces& workspaces, const Graph& graph,
                                      const Routine& routine, bool failsAnyway);
/// Those of `hazards` that lie on a path which values do not rule out.
Hazards keepFeasible(Workspaces& workspaces, const Graph& graph, const Routine& routine,
                     const Hazards& hazards);
/// Replaces the gaps at indexed registers with what the values of their indices lead to.
void resolveIndices(Workspaces& workspaces, const Graph& graph, const Routine& routine,
                    Hazards& hazards);

} // namespace ldsrace::waitcheck
