#include "runtime/capture/trace_mapping.h"

#include "runtime/capture/channel.h"
#include "runtime/fpsan/trace.h"
#include "runtime/host/hip_api.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace ldsrace::capture {

static void* mapTrace(const char* path) {
  int descriptor = open(path, O_RDWR | O_CLOEXEC);
  void* address = descriptor < 0 ? MAP_FAILED
                                 : mmap(nullptr, sizeof(fpsan::Traces), PROT_READ | PROT_WRITE,
                                        MAP_SHARED, descriptor, 0);
  int error = errno;
  close(descriptor);
  if (address == MAP_FAILED)
    throw std::system_error(error, std::generic_category(), "cannot map FPSan's trace");
  return address;
}

void pointAtTrace(void* variable) {
  const char* path = std::getenv(traceVariable);
  if (path == nullptr)
    return;
  static void* const trace = mapTrace(path);
  void* onDevice = runtime::shareWithDevice(trace, sizeof(fpsan::Traces));
  HIP_REQUIRE(hipMemcpyAsync, variable, static_cast<void*>(&onDevice), sizeof onDevice,
              hipMemcpyHostToDevice, hipStreamPerThread);
  HIP_REQUIRE(hipStreamSynchronize, hipStreamPerThread);
}

} // namespace ldsrace::capture
