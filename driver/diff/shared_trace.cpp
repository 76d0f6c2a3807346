#include "driver/diff/shared_trace.h"

#include <fmt/format.h>

#include <cstring>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace ldsrace::diff {

using fpsan::Trace;
using fpsan::Traces;

SharedTrace::SharedTrace() : descriptor(memfd_create("ldsrace-trace", MFD_CLOEXEC)) {
  void* address =
      descriptor < 0 || ftruncate(descriptor, sizeof(Traces)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(Traces), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot map FPSan's trace");
  traces = static_cast<Traces*>(address);
}

SharedTrace::~SharedTrace() {
  munmap(traces, sizeof(Traces));
  close(descriptor);
}

std::string SharedTrace::path() const {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

static void restart(Trace::Run& run, Trace::Mode mode) {
  if (madvise(run.cursors, sizeof run.cursors, MADV_REMOVE) != 0)
    std::memset(run.cursors, 0, sizeof run.cursors);
  run.path = run.operands = run.hasStrayed = 0;
  run.mode = mode;
}

void SharedTrace::rewind(Trace::Mode mode, Trace::Keys keys, Trace::Mode ofOperands) {
  restart(traces->ofPath.run, mode);
  restart(traces->ofOperands.run, ofOperands);
  traces->ofPath.run.keys = keys;
  for (fpsan::Decision& decision : decisions())
    decision.wasAsked = false;
}

std::span<fpsan::Decision> SharedTrace::decisions() const {
  return {traces->ofPath.decisions + 1, std::min(traces->ofPath.count, Trace::capacity - 1)};
}

} // namespace ldsrace::diff
