// clang-format off
// DEFINE: %{compile} = %hipcc -fpass-plugin=%ldsrace_plugin --cuda-device-only -nogpuinc \
// DEFINE:   -nogpulib -Wno-unused-command-line-argument -c %s -o %t.o
// RUN: %{compile} -O2 -g 2>&1 | FileCheck %s --check-prefixes=CHECK,LINES
// RUN: %{compile} -O0 -g 2>&1 | FileCheck %s --check-prefix=O0
// RUN: %{compile} -O2 -g -fgpu-rdc 2>&1 | FileCheck %s --check-prefixes=CHECK,LINES
// RUN: %{compile} -O2 2>&1 | FileCheck %s --check-prefixes=CHECK,NO-LINES
// RUN: %{compile} -O2 -g -DFIXED 2>&1 | count 0

#ifdef FIXED
#define WAIT "\ns_waitcnt lgkmcnt(0)"
#else
#define WAIT
#endif

__attribute__((global)) void scalarLoad(unsigned* out) {
  unsigned value;
  // O0: warning: missing s_waitcnt lgkmcnt(0) {{.*}} at {{.*}}waits.hip:[[#@LINE+4]]
  // NO-LINES: waits.hip:[[#@LINE+3]]:{{[0-9]+}}: warning: missing s_waitcnt lgkmcnt(0)
  // LINES: waits.hip:[[#@LINE+3]]:{{[0-9]+}}: warning: missing s_waitcnt lgkmcnt(0) before use of s
  // LINES-SAME: producer 's_load_dword {{.*}}' at {{.*}}waits.hip:[[#@LINE+1]], consumer
  asm volatile("s_load_dword %0, %1, 0" WAIT : "=s"(value) : "s"(__builtin_amdgcn_kernarg_segment_ptr()));
  *out = value * 3;
}
// CHECK: 1 warning generated
