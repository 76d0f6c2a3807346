#include "runtime/host/graph_launches.h"

#include "runtime/capture/copy_interceptors.h"
#include "runtime/host/fatal.h"
#include "runtime/host/hip_api.h"

#include <algorithm>

namespace ldsrace::runtime {

GraphLaunches& GraphLaunches::get() {
  static auto* const instance = new GraphLaunches; // Static destructors can still launch graphs.
  return *instance;
}

std::vector<GraphLaunches::GraphNode> GraphLaunches::nodesOf(hipGraph_t graph) try {
  size_t count = 0;
  HIP_REQUIRE(hipGraphGetNodes, graph, nullptr, &count);
  std::vector<hipGraphNode_t> handles(count);
  if (count != 0)
    HIP_REQUIRE(hipGraphGetNodes, graph, handles.data(), &count);

  std::vector<GraphNode> nodes;
  for (hipGraphNode_t handle : handles) {
    GraphNode& node = nodes.emplace_back(handle);
    hipGraphNodeType type{};
    HIP_REQUIRE(hipGraphNodeGetType, handle, &type);
    capture::reportInstantiatedNode(handle, type);
    if (type == hipGraphNodeTypeKernel) {
      hipKernelNodeParams kernel{};
      HIP_REQUIRE(hipGraphKernelNodeGetParams, handle, &kernel);
      node.launches = {{kernel.func, kernel.sharedMemBytes}};
    } else if (type == hipGraphNodeTypeGraph) {
      hipGraph_t child = nullptr;
      HIP_REQUIRE(hipGraphChildGraphNodeGetGraph, handle, &child);
      node.launches = enabledLaunches(nodesOf(child));
    }
  }
  return nodes;
} catch (const std::runtime_error& error) {
  fatal(std::string("cannot list the kernels of a graph: ") + error.what());
}

std::vector<Launch> GraphLaunches::enabledLaunches(const std::vector<GraphNode>& nodes) {
  std::vector<Launch> launches;
  for (const GraphNode& node : nodes)
    if (node.enabled)
      launches.insert(launches.end(), node.launches.begin(), node.launches.end());
  return launches;
}

GraphLaunches::GraphNode& GraphLaunches::nodeOf(hipGraphExec_t executable, hipGraphNode_t handle) {
  std::vector<GraphNode>& nodes = executables[executable];
  auto found = std::ranges::find(nodes, handle, &GraphNode::handle);
  return found != nodes.end() ? *found : nodes.emplace_back(handle);
}

void GraphLaunches::setGraph(hipGraphExec_t executable, hipGraph_t graph) {
  std::vector<GraphNode> nodes = nodesOf(graph);
  std::scoped_lock lock(mutex);
  std::vector<GraphNode>& known = executables[executable];
  // After an update, nodes are still named by the handles of the first graph.
  for (size_t i = 0; i < std::min(known.size(), nodes.size()); ++i)
    nodes[i].handle = known[i].handle;
  known = std::move(nodes);
}

void GraphLaunches::setKernel(hipGraphExec_t executable, hipGraphNode_t node,
                              const hipKernelNodeParams& kernel) {
  std::scoped_lock lock(mutex);
  nodeOf(executable, node).launches = {{kernel.func, kernel.sharedMemBytes}};
}

void GraphLaunches::setChild(hipGraphExec_t executable, hipGraphNode_t node, hipGraph_t child) {
  std::vector<Launch> launches = enabledLaunches(nodesOf(child));
  std::scoped_lock lock(mutex);
  nodeOf(executable, node).launches = std::move(launches);
}

void GraphLaunches::setEnabled(hipGraphExec_t executable, hipGraphNode_t node, bool enabled) {
  std::scoped_lock lock(mutex);
  nodeOf(executable, node).enabled = enabled;
}

void GraphLaunches::remove(hipGraphExec_t executable) {
  std::scoped_lock lock(mutex);
  executables.erase(executable);
}

std::vector<Launch> GraphLaunches::launchesOf(hipGraphExec_t executable) {
  std::scoped_lock lock(mutex);
  return enabledLaunches(executables[executable]);
}

} // namespace ldsrace::runtime
