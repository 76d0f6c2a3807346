// Loaded code: the program's fat binaries, and the modules that it loads itself.
#pragma once

#include "simulator/hip/allocation.h"

#include <map>
#include <string>

namespace ldsrace::sim {
struct Kernel;
} // namespace ldsrace::sim

namespace ldsrace::hip {

class ModuleObserver;

/// The constant format strings of buffered printf, by their hashes.
using PrintfFormats = std::map<uint64_t, std::string>;

/// A kernel on one device. A shared pointer to it keeps its module loaded.
struct Function {
  const sim::Kernel& kernel;
  int device;
  const PrintfFormats& printfFormats;
  /// Whether its grid must be a whole number of workgroups.
  bool needsUniformWorkgroups;
  ModuleObserver& observer;
};

std::shared_ptr<const Function> findFunction(hipFunction_t handle);
/// By its host stub or, failing that, as a hipFunction_t. Loads the fat binary if need be.
std::shared_ptr<const Function> findFunction(const void* stubOrHandle, int device);

/// The current device's instance of the variable that has this shadow on the host.
Region findVariable(const void* symbol);

} // namespace ldsrace::hip
