// Runs launches, under the observer where the driver asks for it and the plugin has not been there.
#pragma once

#include "simulator/launch.h"
#include "simulator/observers/kernel_observer.h"

#include <mutex>

namespace ldsrace::hip {

/// Any thread may use it, with or without the lock. The module must outlive it.
class ModuleObserver {
public:
  explicit ModuleObserver(const sim::Module& module) : module(module) {}

  sim::LaunchResult launch(sim::Dispatch dispatch);

private:
  /// Null for a kernel that runs unobserved.
  observer::KernelObserver* observerOf(const sim::Kernel& kernel);

  const sim::Module& module;
  std::mutex mutex;
  std::shared_ptr<observer::Code> code;
  std::map<const sim::Kernel*, std::optional<observer::KernelObserver>> kernels;
};

} // namespace ldsrace::hip
