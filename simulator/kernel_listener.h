// The extensions of the stand-in HIP library: it can say exactly which bytes each kernel wrote, and
// whether the host has looked at them. hipGetProcAddress finds them.
#pragma once

#include "runtime/capture/ranges.h"

#include <span>

namespace ldsrace::sim {

/// Called when a kernel has ended and before any work that waits for it. It may read device memory
/// directly, and must not call HIP.
using KernelListener = void (*)(const char* kernel, std::span<const uint8_t> arguments,
                                std::span<const capture::Range> written);

inline constexpr const char* setKernelListenerName = "ldsraceSetKernelListener";
using SetKernelListener = void (*)(KernelListener);

/// Whether anything may have touched the allocation at `pointer` since the last call. It is always
/// true unless that is managed or pinned, and environment::watchable is set.
inline constexpr const char* wasTouchedName = "ldsraceWasTouched";
using WasTouched = bool (*)(const void* pointer);

} // namespace ldsrace::sim
