// Linked against libamdhip64.so.7: opens libamdhip64.so.6 as well, and uses one simulator through
// both.
#include "expect.h"

#include <dlfcn.h>

/// Interposes the library's function, which hipStreamCreate must nevertheless not come through.
extern "C" [[gnu::visibility("default")]] hipError_t hipStreamCreateWithFlags(hipStream_t*,
                                                                              unsigned) {
  return hipErrorUnknown;
}

int main() {
  void* six = dlopen("libamdhip64.so.6", RTLD_NOW);
  EXPECT(six != nullptr);
  EXPECT(dlopen("libldsrace_hip.so", RTLD_NOW | RTLD_NOLOAD) == nullptr);
  auto* freeInSix = reinterpret_cast<hipError_t (*)(void*)>(dlvsym(six, "hipFree", "hip_4.2"));
  EXPECT(freeInSix != nullptr && freeInSix != &hipFree);
  EXPECT(dlvsym(six, "hipFree", "hip_6.0") == nullptr);

  int* pointer = managed<int>();
  OK(freeInSix(pointer));
  FAILS(hipErrorInvalidValue, hipFree(pointer));
  EXPECT(dlopen("libldsrace_hip.so", RTLD_NOW | RTLD_NOLOAD) != nullptr);

  hipStream_t stream = nullptr;
  OK(hipStreamCreate(&stream));
  hipDeviceProp_t properties;
  OK(hipGetDeviceProperties(&properties, 0));
  std::puts(properties.gcnArchName);
}
