#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

namespace ldsrace::runtime {

/// For faults that cannot be recorded. The status, "no verdict" by default, denies a pass.
[[noreturn]] inline void fatal(const std::string& message, int status = 3) {
  std::fprintf(stderr, "ldsrace: error: %s\n", message.c_str());
  std::fflush(nullptr);
  std::_Exit(status);
}

} // namespace ldsrace::runtime
