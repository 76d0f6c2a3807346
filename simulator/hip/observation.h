// Runs launches, under the observer where the driver asks for it and the plugin has not been there.
#pragma once

#include "simulator/launch.h"
#include "simulator/observers/kernel_observer.h"

#include <mutex>

namespace ldsrace::hip {

/// Any thread may use it, with or without the lock. The module must outlive it.
class ModuleObserver {
public:
  explicit ModuleObserver(const sim::Module& module);
  ~ModuleObserver();

  sim::LaunchResult launch(sim::Dispatch dispatch);

private:
  class ObservedKernel;

  /// Null for a kernel that runs unobserved.
  ObservedKernel* find(const sim::Kernel& kernel);

  const sim::Module& module;
  std::mutex mutex;
  std::shared_ptr<observer::Code> code;
  std::map<const sim::Kernel*, std::unique_ptr<ObservedKernel>> kernels;
};

} // namespace ldsrace::hip
