// Gets a launch ready to be checked: finds out what the plugin did to the kernel, ties its code to
// the device's Context, and provides the shadow memory. None of this is thread-safe.
#pragma once

#include "runtime/host/code_module.h"
#include "runtime/host/device_shadow.h"
#include "runtime/results/journal.h"

#include <unordered_map>

namespace ldsrace::runtime {

struct Launch {
  const void* kernel; ///< A host stub or a hipFunction_t.
  size_t dynamicLdsBytes;
};

class LaunchPreparer {
public:
  explicit LaunchPreparer(const Options& options) : options(options) {}

  /// `handle` is a hipModule_t, or what registering a fat binary returned.
  void addModule(const void* handle, CodeModule module);
  void removeModule(const void* handle);
  void addKernel(const void* kernel, const void* moduleHandle, const char* symbol);
  /// `function` is another handle of a known kernel.
  void addAlias(const void* function, const void* kernel);
  void forgetDevice(int device);

  /// Returns the id under which the launch is to be counted.
  uint32_t prepare(Journal& journal, const Launch& launch, int device);

private:
  /// What does not change between launches of a kernel on a device.
  struct Attachment {
    Journal::Kernel kernel;
    uint32_t id = 0;
    std::optional<uint32_t> staticLdsBytes;
  };

  struct Kernel {
    std::string symbol;
    std::shared_ptr<CodeModule> module;
    bool isHostStub = false;
    std::map<int, Attachment> attachments;
  };

  struct Target {
    Journal& journal;
    CodeModule& module;
    int device;
  };

  Attachment attach(Journal& journal, const void* handle, Kernel& kernel, int device);
  void instrument(const Target& target, Journal::Kernel& kernel);
  std::optional<FunctionRecord> readRecord(const Target& target, const std::string& symbol);
  const Journal::Unit& readUnit(const Target& target, uint64_t unitId);
  void attachUnit(const Target& target, uint64_t unitId, bool withImports,
                  std::set<uint64_t>& visited);
  uint32_t idOf(Journal& journal, const Journal::Kernel& kernel);
  DeviceShadow& shadowOf(int device);

  const Options& options;
  std::unordered_map<const void*, std::shared_ptr<CodeModule>> modules;
  std::unordered_map<const void*, Kernel> kernels;
  std::map<int, DeviceShadow> shadows;
  std::map<uint64_t, const Journal::Unit*> units;
  std::map<std::tuple<std::string, uint32_t, report::KernelCoverage::Status, std::string>, uint32_t>
      ids;
};

} // namespace ldsrace::runtime
