// A fault stops the run with status 3, and exit handlers still run, whatever the program was doing.
// RUN: %build_test -g %s -o %t
// RUN: rm -f %t.log
// RUN: %on_simulator LDSRACE_SIM_LOG=%t.log exits 3 %t waiting 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not "carried on"
// RUN: FileCheck %s --check-prefix LOG --input-file %t.log
// RUN: %on_simulator exits 3 %t sleeping 2>&1 | FileCheck %s
// RUN: %on_simulator exits 3 %t exiting 2>&1 | FileCheck %s
// RUN: %on_simulator exits 3 %t locked 2>&1 | FileCheck %s
// RUN: %on_simulator exits 3 %t overrun 2>&1 | FileCheck %s
// RUN: %on_simulator LDSRACE_SIM_PADDING=4 %t overrun
// RUN: %on_simulator exits 3 %t assert 2>&1 | FileCheck %s --check-prefix ASSERT
// RUN: %on_simulator LDSRACE_SIM_LOG=%t.log %t unimplemented 2>&1 \
// RUN:   | FileCheck %s --check-prefix MISSING
// RUN: FileCheck %s --check-prefix MISSING --input-file %t.log
#include "expect.h"

#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cassert>
#include <mutex>

// CHECK: ldsrace: error: {{.*}}faults.hip:[[@LINE+1]]
__global__ void stray(int* pointer) { *pointer = 1; }
// CHECK: handler: hipErrorIllegalAddress
// LOG: "event":"kernel"
// LOG-NEXT: "event":"fault"
// LOG-NEXT: "event":"stats"

// ASSERT: faults.hip:[[@LINE+1]]: {{.*}}`value == 2' failed
__global__ void check(int value) { assert(value == 2); }
// ASSERT: ldsrace: error:
// ASSERT: handler: hipErrorLaunchFailure

std::mutex mutex;

int main(int, char** arguments) {
  std::string mode = arguments[1];
  std::atexit([] {
    std::scoped_lock lock(mutex);
    std::fprintf(stderr, "handler: %s\n", hipGetErrorName(hipDeviceSynchronize()));
  });
  if (mode == "unimplemented") {
    // MISSING: the simulator does not implement hipIpcCloseMemHandle
    FAILS(hipErrorNotSupported, hipIpcCloseMemHandle(nullptr));
    return 0;
  }
  std::unique_lock lock(mutex, std::defer_lock);
  if (mode == "locked")
    lock.lock();
  if (mode == "exiting")
    OK(hipLaunchHostFunc(nullptr, [](void*) { usleep(50'000); }, nullptr));
  if (mode == "assert")
    check<<<1, 1>>>(1);
  else
    stray<<<1, 1>>>(mode == "overrun" ? managed<int>(64) + 64 : nullptr);
  if (mode == "sleeping")
    pause();
  if (mode != "exiting" && hipDeviceSynchronize() != hipSuccess)
    std::fputs("carried on\n", stderr);
}
