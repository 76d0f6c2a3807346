// The inputs, launch shape and expected output of each benchmark kernel.

#pragma once

#include "bench/races/harness.h"

#include <map>

namespace ldsrace::bench {

enum class Size {
  Small,  // a few workgroups
  Medium, // about a second on the simulator, with every access checked
  Large,  // fills an H100
};

// Returns whether the kernel's output is right.
using Workload = bool (*)(Harness&, Size);

const std::map<std::string, Workload>& workloads();

} // namespace ldsrace::bench
