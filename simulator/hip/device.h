// The simulated devices, as HIP presents them.
#pragma once

#include <cstdint>

namespace ldsrace::hip {

/// Fails with hipErrorInvalidDevice unless there is such a device.
void requireDevice(int device);

/// The bytes of stack for each lane of a kernel whose need the compiler could not tell.
uint32_t stackLimit(int device);

} // namespace ldsrace::hip
