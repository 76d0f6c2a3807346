// RUN: %hipcc_ldsrace -O2 %s -o %t
// RUN: exits 4 %run --report %t.json -- %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix JSON < %t.json
// RUN: %on_simulator %t
#include "Inputs/harness.h"

// CHECK: warning: LDS access out of bounds in kernel pastTheEnd
// CHECK-NEXT: byte 512 of 'words' (LDS address 512 of 512); seen 1 time
// CHECK-NEXT: Read of 4 bytes by wave 1, thread (127,0,0):
// CHECK-NEXT: out_of_bounds.hip:[[@LINE+5]]:
__global__ void pastTheEnd(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = words[in[threadIdx.x]];
}

// CHECK: warning: LDS access out of bounds in kernel sizeForgotten
// CHECK-NEXT: of 0); seen 128 times
__global__ void sizeForgotten(const u32* in, u32* /*out*/) {
  extern __shared__ u32 dynamic[];
  dynamic[threadIdx.x] = in[0];
}

int main() {
  run(pastTheEnd);
  run(sizeForgotten);
}

// CHECK: ldsrace: warn: 0 races, 2 warnings
// JSON: "code": "lds_out_of_bounds",
// JSON: "severity": "warning"
// JSON: "overall_verdict": "warn",
