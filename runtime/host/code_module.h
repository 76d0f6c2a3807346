// A fat binary or a loaded module, and the way to its device variables.
#pragma once

#include "runtime/host/hip_api.h"

#include <map>
#include <optional>
#include <set>
#include <string>

namespace ldsrace::runtime {

class CodeModule {
public:
  struct Variable {
    char* address;
    size_t bytes;
  };

  explicit CodeModule(hipModule_t loaded) : loaded(loaded) {}
  CodeModule(const void* fatBinary, void** registration)
      : fatBinary(fatBinary), registration(registration) {}

  [[nodiscard]] bool isFatBinary() const { return fatBinary != nullptr; }
  [[nodiscard]] bool isRegistered() const { return registration != nullptr; }
  void markUnregistered() { registration = nullptr; }

  /// Looks on the current device, which is `device`. Throws if HIP fails.
  std::optional<Variable> findVariable(int device, const std::string& name);

  bool isAttached(int device, uint64_t unitId) {
    return devices[device].attachedUnits.contains(unitId);
  }
  void markAttached(int device, uint64_t unitId) { devices[device].attachedUnits.insert(unitId); }
  void forgetDevice(int device) { devices.erase(device); }

private:
  struct OnDevice {
    hipModule_t probe = nullptr;
    std::set<uint64_t> attachedUnits;
  };

  hipModule_t loaded = nullptr;
  const void* fatBinary = nullptr;
  void** registration = nullptr;
  std::map<int, OnDevice> devices;
  /// HIP knows a fat binary's variable by the address of a host twin.
  std::map<std::string, char> hostTwins;
};

} // namespace ldsrace::runtime
