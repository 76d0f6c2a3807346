// Lets kernels reach the Trace (runtime/fpsan/trace.h) that the driver shares with this program.
#pragma once

namespace ldsrace::capture {

/// Stores its address in a variable of the current device, if the driver gave us one. Throws
/// std::runtime_error.
void pointAtTrace(void* variable);

} // namespace ldsrace::capture
