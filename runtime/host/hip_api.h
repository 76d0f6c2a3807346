// Calls into the program's own HIP library, past our interceptors.
#pragma once

#include <hip/hip_runtime_api.h>

#include <functional>
#include <stdexcept>

namespace ldsrace::runtime {

/// Ends the process if the library lacks the function.
void* findHipFunction(const char* name);

/// Throws std::runtime_error unless the call succeeded.
void require(hipError_t status, const char* call);

/// Throws likewise.
int requireCurrentDevice();

/// The current device's address for the host's `memory`. Throws likewise.
void* shareWithDevice(void* memory, size_t bytes);

/// Runs `work` on `device` in a thread of its own, and passes on what it throws. HIP keeps the last
/// error, the current device and the capture mode for each thread, and the program's stay
/// untouched.
void runAside(int device, const std::function<void()>& work);

} // namespace ldsrace::runtime

/// HIP's function `name`, where that has the given type.
#define HIP_AS(name, ...)                                                                          \
  ([] {                                                                                            \
    static void* const function = ::ldsrace::runtime::findHipFunction(#name);                      \
    return reinterpret_cast<std::add_pointer_t<__VA_ARGS__>>(function);                            \
  }())

#define HIP(name) HIP_AS(name, decltype(name))

/// Calls `name`, and throws if it fails.
#define HIP_REQUIRE(name, ...) ::ldsrace::runtime::require(HIP(name)(__VA_ARGS__), #name)
