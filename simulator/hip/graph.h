// Graphs of operations. An executable graph is a private copy, in an order that can be run.
#pragma once

#include "simulator/hip/operation.h"

#include <span>

namespace ldsrace::hip {

struct Node {
  Node(Graph& graph, Operation operation);
  Node(const Node&) = delete;
  ~Node();

  hipGraphNode_t handle() { return reinterpret_cast<hipGraphNode_t>(this); }

  Graph& graph;
  Operation operation;
  std::vector<hipGraphNode_t> dependencies;
  bool isEnabled = true;
  /// What hipGraphKernelNodeGetParams last handed out.
  std::vector<void*> argumentPointers;
};

struct Graph : std::enable_shared_from_this<Graph> {
  Graph();
  Graph(const Graph&) = delete;
  ~Graph();

  hipGraph_t handle() { return reinterpret_cast<hipGraph_t>(this); }

  /// Checks a list that the program passed.
  std::span<const hipGraphNode_t> ownNodes(const hipGraphNode_t* handles, size_t count) const;
  hipGraphNode_t add(Operation operation, std::span<const hipGraphNode_t> dependencies);
  /// A deep copy whose nodes each come after those they depend on. Fails if there is a cycle.
  std::shared_ptr<Graph> sortedCopy() const;
  Node& copyOf(hipGraphNode_t original) const;

  std::vector<std::unique_ptr<Node>> nodes;
  /// In a copy: its nodes, by the handles of their originals.
  std::unordered_map<hipGraphNode_t, Node*> copies;
  /// Of an executable graph.
  unsigned long long instantiateFlags = 0;
};

Graph& findGraph(hipGraph_t handle);
Graph& findExecutableGraph(hipGraphExec_t handle);
Node& findNode(hipGraphNode_t handle);
hipGraphNodeType nodeType(const Operation& operation);

/// Makes the program the graph's owner.
hipGraph_t handOver(std::shared_ptr<Graph> graph);

} // namespace ldsrace::hip
