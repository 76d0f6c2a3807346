// Each way in which the compiler embeds and registers device code.
// RUN: %build_test --offload-arch=gfx90a --offload-compress %s -o %t.compressed
// RUN: %on_simulator %t.compressed | FileCheck %s
// RUN: %build_test -fgpu-rdc %s -o %t.rdc
// RUN: %on_simulator %t.rdc | FileCheck %s
// RUN: %build_test --offload-new-driver %s -o %t.new
// RUN: %on_simulator %t.new | FileCheck %s
// RUN: %build_test --offload-new-driver -fgpu-rdc %s -o %t.new-rdc
// RUN: %on_simulator %t.new-rdc | FileCheck %s
// CHECK: value 9510, calls 11
#include "expect.h"

#include "kernel.hip"

int main() {
  int* value = managed<int>();
  int five = 5;
  *value = 2;
  OK(hipMemcpyToSymbol(factor, &five, sizeof five));
  multiply<<<1, 1>>>(value);
  OK(hipDeviceSynchronize());
  std::printf("value %d, calls %d\n", *value, calls);
}
