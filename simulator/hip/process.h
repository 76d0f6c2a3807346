// The simulator's dealings with the process around it: settings, totals, faults and exit.
#pragma once

#include "simulator/hip/api.h"

#include <string>

namespace ldsrace::sim {
class AddressSpace;
struct Options;
} // namespace ldsrace::sim

namespace ldsrace::hip {

/// Shared by all devices.
sim::AddressSpace& addressSpace();

const sim::Options& simulatorOptions();
int deviceCount();
size_t allocationPadding();
bool isHostMemoryWatchable();
bool observesKernels();

// The following are called with or without the lock.

/// Logs the kernel, the first time that it is named.
void logKernel(const std::string& name);
void countLaunch(uint64_t waveInstructions, double seconds);

/// Prints and logs why the run cannot be a pass.
void reportFault(const std::string& message);
/// At once, with no exit handlers.
[[noreturn]] void exitWithoutVerdict();

// The following are called without the lock.

/// Reports a fault and begins to exit with status 3. From now on, calls return `error`.
void stopRun(hipError_t error, const std::string& message);

/// Holds a thread of the program back for a moment while the process exits after a fault.
void pauseIfStopping();

/// Arranges to notice when the calling thread, if it is the main one, begins to exit.
void watchForExit();

/// Fails with the error that stopped the run, if one has.
void requireRunning();

} // namespace ldsrace::hip
