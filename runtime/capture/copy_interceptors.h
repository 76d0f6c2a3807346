#pragma once

#include <hip/hip_runtime_api.h>

namespace ldsrace::capture {

// These tell the recorder, if there is one, what passes between a graph and the host.
void reportAnyNode(const hipGraphNodeParams* node);
void reportInstantiatedNode(hipGraphNode_t node, hipGraphNodeType type);

} // namespace ldsrace::capture
