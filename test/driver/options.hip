// RUN: %hipcc_ldsrace -O2 %s -o %t
// RUN: exits 1 %run -- %t 2>&1 | FileCheck %s --check-prefix ALL
// ALL: ldsrace: excluded: function excuse, by its attribute
// ALL: ldsrace: fail: 3 races;
//
// RUN: echo "race:^first$" > %t.supp
// RUN: echo "race:peek" >> %t.supp
// RUN: env LDSRACE_OPTIONS=suppressions=%t.supp exits 1 %run -- %t 2>&1 | grep "1 race, 2 suppressed"
// RUN: echo "race:options.hip:$(grep -n 'the store of [t]hird' %s | cut -d: -f1)" >> %t.supp
// RUN: env LDSRACE_OPTIONS=suppressions=%t.supp %run --report %t.json -- %t 2>&1 | FileCheck %s --check-prefix QUIET
// QUIET-NOT: error:
// QUIET: ldsrace: suppressed: LDS race in first({{.*}} (seen 128 times, by race:^first$)
// QUIET: ldsrace: pass: 0 races, 3 suppressed;
// RUN: grep '"suppressed_count": "3"' %t.json
// RUN: env LDSRACE_OPTIONS=suppressions=%t.supp %on_simulator %t 2>&1 | FileCheck %s --check-prefix QUIET
//
// RUN: env LDSRACE_OPTIONS="skip_kernels=first skip_kernels=second" exits 1 %run -- %t 2>&1 | FileCheck %s --check-prefix SKIP
// SKIP: ldsrace: excluded: kernel first({{.*}}), by LDSRACE_OPTIONS
// SKIP: ldsrace: fail: 1 race; coverage: 2 of 4 launches checked {{.*}}; 2 excluded
// RUN: env LDSRACE_OPTIONS=only_kernels=excused %run -- %t
// RUN: env LDSRACE_OPTIONS=only_kernels=misspelt exits 3 %run -- %t 2>&1 | grep "leave out every launch"
//
// RUN: env LDSRACE_OPTIONS=halt_on_race=1 exits 1 %run -- %t 2>&1 | FileCheck %s --check-prefix HALT
// HALT: error: LDS race in kernel first
// HALT-NOT: error:
// HALT: ldsrace: fail: 1 race; coverage: 1 of 1 launch
// RUN: env LDSRACE_OPTIONS=halt_on_race=1 exits 66 %on_simulator %t 2>&1 | grep -c error: | grep -x 1
//
// RUN: env LDSRACE_OPTIONS=halt=1 exits 2 %run -- %t 2>&1 | FileCheck %s --check-prefix UNKNOWN
// RUN: env LDSRACE_OPTIONS=halt=1 exits 2 %on_simulator %t 2>&1 | FileCheck %s --check-prefix UNKNOWN
// UNKNOWN: ldsrace: error: LDSRACE_OPTIONS: unknown option 'halt'
//
// Without debug information the attribute works too.
// RUN: %hipcc -O2 -fpass-plugin=%ldsrace_plugin %s -o %t
// RUN: env LDSRACE_OPTIONS=only_kernels=excused %run -- %t
#include "../races/Inputs/harness.h"

__global__ void first(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = in[0];
  out[threadIdx.x] = words[threadIdx.x ^ 64];
}

__device__ u32 peek(const u32* word) { return *word; }

__global__ void second(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = in[1];
  out[threadIdx.x] = peek(&words[threadIdx.x ^ 64]);
}

__global__ void third(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = in[2]; // the store of third
  out[threadIdx.x] = words[threadIdx.x ^ 64];
}

__device__ __attribute__((disable_sanitizer_instrumentation)) void excuse(u32* flag) {
  *flag = 1;
  atomicAdd(flag, 1);
  __syncthreads();
}

__global__ void excused(const u32* in, u32* out) {
  __shared__ u32 words[128], flag;
  words[threadIdx.x] = in[3];
  excuse(&flag);
  out[threadIdx.x] = words[threadIdx.x ^ 64] + flag;
}

int main() {
  for (auto* kernel : {first, second, third, excused})
    run(kernel);
}
