#include "runtime/host/hip_api.h"

#include "runtime/host/fatal.h"
#include "runtime/host/lookups.h"

#include <fmt/format.h>

#include <future>

namespace ldsrace::runtime {

void* findHipFunction(const char* name) {
  void* function = findOriginal(name);
  if (function == nullptr)
    fatal(fmt::format("the HIP library has no {}", name));
  return function;
}

void require(hipError_t status, const char* call) {
  if (status != hipSuccess)
    throw std::runtime_error(fmt::format("{} failed with {}", call, HIP(hipGetErrorName)(status)));
}

int requireCurrentDevice() {
  int device = 0;
  HIP_REQUIRE(hipGetDevice, &device);
  return device;
}

void* shareWithDevice(void* memory, size_t bytes) {
  hipError_t status =
      HIP(hipHostRegister)(memory, bytes, hipHostRegisterMapped | hipHostRegisterPortable);
  if (status != hipErrorHostMemoryAlreadyRegistered) // By another device.
    require(status, "hipHostRegister");
  void* mapped = nullptr;
  HIP_REQUIRE(hipHostGetDevicePointer, &mapped, memory, 0);
  return mapped;
}

void runAside(int device, const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    // Another stream may be capturing, in a mode that bars allocation in every thread.
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    HIP_REQUIRE(hipThreadExchangeStreamCaptureMode, &mode);
    HIP_REQUIRE(hipSetDevice, device);
    work();
  }).get();
}

} // namespace ldsrace::runtime
