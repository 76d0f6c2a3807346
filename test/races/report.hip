// RUN: %hipcc_ldsrace -O0 %s -o %t
// RUN: exits 1 %run --report %t.json -- %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix JSON < %t.json
// RUN: script -qec "%run -- %t" /dev/null > %t.terminal || true
// RUN: FileCheck %s --check-prefix COLOUR < %t.terminal
#include "Inputs/harness.h"

namespace tiles {
template <typename T>
__device__ __forceinline__ void bump(T* counter) {
  atomicAdd(counter, 1);
}

__global__ void count(u32* out) {
  __shared__ u32 before[8], counters[16];
  before[0] = 0;
  __syncthreads();
  if (blockIdx.y == 1 && threadIdx.x == 3 && threadIdx.y == 1)
    bump(&counters[5]);
  if (threadIdx.x == 2 && threadIdx.y == 9)
    *out = counters[5];
}
} // namespace tiles

int main() { tiles::count<<<dim3(1, 2), dim3(8, 10)>>>(Buffers().out); }

// CHECK: ldsrace: error: LDS race in kernel tiles::count(unsigned int*)
// CHECK-NEXT: Workgroup (0,1,0), byte 20 of 'counters' (LDS address {{[0-9]+}} of 96); seen 1 time
// CHECK-NEXT: Atomic write of 4 bytes by wave 0, thread (3,1,0):
// CHECK-NEXT: #0 atomicAdd {{.*}}amd_hip_atomic.h
// CHECK-NEXT: #1 tiles::bump<unsigned int> {{.*}}report.hip:11:3
// CHECK-NEXT: 11 |   atomicAdd(counter, 1);
// CHECK-NEXT: |   ^
// CHECK-NEXT: #2 tiles::count {{.*}}report.hip:19:5
// CHECK-NEXT: Last barrier: {{.*}}report.hip:17:3
// CHECK-NEXT: Read of 4 bytes by wave 1, thread (2,9,0):
// CHECK-NEXT: #0 tiles::count {{.*}}report.hip:21:12
// CHECK: Last barrier: {{.*}}report.hip:17:3
// CHECK: ldsrace: fail: 2 races; coverage: 1 of 1 launch checked (1 kernel, 4 access sites, {{.*}}, 0 unsupported)

// JSON: "code": "lds_race",
// JSON: "detector": "runtime",
// JSON: "first_location": "{{.*}}report.hip:11:3",
// JSON: "second_location": "{{.*}}report.hip:21:12",
// JSON: "severity": "race"
// JSON: "execution_status": "complete",
// JSON: "overall_verdict": "fail",

// COLOUR: [31mldsrace: error: LDS race
