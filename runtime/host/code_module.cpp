#include "runtime/host/code_module.h"

namespace ldsrace::runtime {

std::optional<CodeModule::Variable> CodeModule::findVariable(int device, const std::string& name) {
  // HIP aborts on a registered variable that the code lacks, so a second copy of the code is asked
  // first.
  hipModule_t& probe = probes[device];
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

const void* CodeModule::kernelHandle(const std::string& name, bool asHostStub) {
  hipFunction_t function = nullptr;
  if (!isFatBinary()) {
    HIP_REQUIRE(hipModuleGetFunction, &function, loaded, name.c_str());
    return function;
  }
  auto [twin, isNew] = hostTwins.try_emplace(name);
  using RegisterKernel = void(void**, const void*, const char*, const char*, unsigned, void*, void*,
                              void*, void*, int*);
  const char* lastingName = twin->first.c_str();
  if (isNew)
    HIP_AS(__hipRegisterFunction, RegisterKernel)(registration, &twin->second, lastingName,
                                                  lastingName, ~0U, nullptr, nullptr, nullptr,
                                                  nullptr, nullptr);
  if (asHostStub)
    return &twin->second;
  HIP_REQUIRE(hipGetFuncBySymbol, &function, &twin->second);
  return function;
}

} // namespace ldsrace::runtime
