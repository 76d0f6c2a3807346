#pragma once

#include <hip/hip_runtime_api.h>

namespace ldsrace::capture {

/// Tells the recorder, if there is one, of a node that copies or that calls the host.
void reportAnyNode(const hipGraphNodeParams* node);

} // namespace ldsrace::capture
