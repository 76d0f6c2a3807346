#pragma once

#include <hip/hip_runtime_api.h>

#include <optional>

namespace ldsrace::runtime {

struct Launch {
  /// What a proof needs to know.
  struct Details {
    dim3 groupCount;
    dim3 groupSize;
    void** arguments = nullptr;
    void** extra = nullptr; ///< As hipModuleLaunchKernel takes it.
  };

  const void* kernel; ///< A host stub or a hipFunction_t. Preparing the launch may replace it.
  size_t dynamicLdsBytes;
  /// Without them the launch is checked in full, and keeps its kernel.
  std::optional<Details> details;
};

} // namespace ldsrace::runtime
