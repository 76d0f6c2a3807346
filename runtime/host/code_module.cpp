#include "runtime/host/code_module.h"

namespace ldsrace::runtime {

std::optional<CodeModule::Variable> CodeModule::findVariable(int device, const std::string& name) {
  // HIP aborts on a registered variable that the code lacks, so a second copy of the code is asked
  // first.
  hipModule_t& probe = devices[device].probe;
  if (isFatBinary() && probe == nullptr)
    HIP_REQUIRE(hipModuleLoadData, &probe, fatBinary);

  void* address = nullptr;
  size_t bytes = 0;
  hipError_t status =
      HIP(hipModuleGetGlobal)(&address, &bytes, isFatBinary() ? probe : loaded, name.c_str());
  if (status == hipErrorNotFound)
    return std::nullopt;
  require(status, "hipModuleGetGlobal");

  if (isFatBinary()) {
    auto [twin, isNew] = hostTwins.try_emplace(name);
    using RegisterVariable = void(void**, void*, const char*, const char*, int, size_t, int, int);
    const char* lastingName = twin->first.c_str();
    if (isNew)
      HIP_AS(__hipRegisterVar, RegisterVariable)(registration, &twin->second, lastingName,
                                                 lastingName, 0, bytes, 0, 0);
    require(HIP_AS(hipGetSymbolAddress, hipError_t(void**, const void*))(&address, &twin->second),
            "hipGetSymbolAddress");
  }
  return Variable{static_cast<char*>(address), bytes};
}

} // namespace ldsrace::runtime
