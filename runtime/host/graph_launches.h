// Which kernels each executable graph launches, so that a replay is prepared like any other launch.
#pragma once

#include "runtime/host/launch.h"

#include <map>
#include <mutex>
#include <vector>

namespace ldsrace::runtime {

class GraphLaunches {
public:
  static GraphLaunches& get();

  /// After instantiation, or an update from another graph of the same shape.
  void setGraph(hipGraphExec_t executable, hipGraph_t graph);
  void setKernel(hipGraphExec_t executable, hipGraphNode_t node, const hipKernelNodeParams& kernel);
  void setChild(hipGraphExec_t executable, hipGraphNode_t node, hipGraph_t child);
  void setEnabled(hipGraphExec_t executable, hipGraphNode_t node, bool enabled);
  void remove(hipGraphExec_t executable);

  std::vector<Launch> launchesOf(hipGraphExec_t executable);

private:
  struct GraphNode {
    hipGraphNode_t handle; ///< In the graph that was instantiated.
    std::vector<Launch> launches;
    bool enabled = true;
  };

  static std::vector<GraphNode> nodesOf(hipGraph_t graph);
  static std::vector<Launch> enabledLaunches(const std::vector<GraphNode>& nodes);
  GraphNode& nodeOf(hipGraphExec_t executable, hipGraphNode_t handle);

  std::mutex mutex;
  std::map<hipGraphExec_t, std::vector<GraphNode>> executables;
};

} // namespace ldsrace::runtime
