#include "runtime/host/hip_api.h"

#include "runtime/host/fatal.h"

#include <fmt/format.h>

#include <dlfcn.h>
#include <future>

namespace ldsrace::runtime {
namespace {

void* openHipLibrary() {
  // The linker may have dropped the program's own dependency, since our thunks define its calls.
  for (int flags : {RTLD_LAZY | RTLD_NOLOAD, RTLD_LAZY})
    for (const char* name : {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so"})
      if (void* library = dlopen(name, flags))
        return library;
  fatal("cannot find libamdhip64.so");
}

} // namespace

void* findHipFunction(const char* name) {
  static void* const library = openHipLibrary();
  void* function = dlsym(library, name);
  if (function == nullptr)
    fatal(fmt::format("the HIP library has no {}", name));
  return function;
}

void require(hipError_t status, const char* call) {
  if (status != hipSuccess)
    throw std::runtime_error(fmt::format("{} failed with {}", call, HIP(hipGetErrorName)(status)));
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
