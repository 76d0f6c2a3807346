// The kernel that a launch names, and what is known of its parameters.
#pragma once

#include "driver/launch/request.h"
#include "driver/number_type.h"

namespace ldsrace::driver {

struct Parameter {
  /// Either may be empty.
  std::string name;
  std::string typeName;
  uint32_t offset = 0;
  uint32_t size = 0;
  bool isPointer = false;
  /// Of the value, or of what a pointer points to; null if that is unknown or no plain number.
  const NumberType* type = nullptr;
};

struct LaunchableKernel {
  /// The kernel's name and a line for each parameter.
  std::string signature() const;

  /// Mangled.
  std::string name;
  /// A file that holds nothing but the kernel's code object.
  std::filesystem::path codeObject;
  std::vector<Parameter> parameters;
  uint32_t staticLdsBytes = 0;
  uint32_t maxThreads = 0;
  std::optional<Dimensions> requiredBlock;
  bool usesDynamicStack = false;
};

/// The mangled names of those that can be launched.
std::vector<std::string> kernelNamesIn(const std::filesystem::path& object);

/// A code object inside a bundle or a program is written to the folder `scratch`.
LaunchableKernel findLaunchableKernel(const LaunchRequest& request,
                                      const std::filesystem::path& scratch);

} // namespace ldsrace::driver
