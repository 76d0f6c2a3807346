#include "driver/diff/shared_trace.h"

#include <fmt/format.h>

#include <cstring>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace ldsrace::diff {

using fpsan::Trace;

SharedTrace::SharedTrace() : descriptor(memfd_create("ldsrace-trace", MFD_CLOEXEC)) {
  void* address =
      descriptor < 0 || ftruncate(descriptor, sizeof(Trace)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(Trace), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot map FPSan's trace");
  trace = static_cast<Trace*>(address);
}

SharedTrace::~SharedTrace() {
  munmap(trace, sizeof(Trace));
  close(descriptor);
}

std::string SharedTrace::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

void SharedTrace::rewind(Trace::Mode mode, Trace::Keys keys) {
  Trace::Run& run = trace->run;
  if (madvise(run.cursors, sizeof run.cursors, MADV_REMOVE) != 0)
    std::memset(run.cursors, 0, sizeof run.cursors);
  run.path = run.operands = run.hasStrayed = 0;
  run.mode = mode;
  run.keys = keys;
  for (fpsan::Decision& decision : decisions())
    decision.wasAsked = false;
}

std::span<fpsan::Decision> SharedTrace::decisions() const {
  return {trace->decisions + 1, std::min(trace->count, Trace::capacity - 1)};
}

} // namespace ldsrace::diff
