#include "runtime/capture/output_tap.h"

#include <cstdio>
#include <fstream>
#include <sys/stat.h>
#include <unistd.h>

namespace ldsrace::capture {

static std::runtime_error unreadableOutput() {
  return std::runtime_error("what kernels print cannot be read back from the standard output");
}

uint64_t sizeOfOutput() {
  struct stat file = {};
  if (std::fflush(stdout) != 0 || fstat(STDOUT_FILENO, &file) != 0 || !S_ISREG(file.st_mode))
    throw unreadableOutput();
  return file.st_size;
}

std::string outputSince(uint64_t size) {
  std::string text(std::max(sizeOfOutput(), size) - size, 0);
  if (!text.empty() && !std::ifstream("/proc/self/fd/1")
                            .seekg(static_cast<std::streamoff>(size))
                            .read(text.data(), std::ssize(text)))
    throw unreadableOutput();
  return text;
}

} // namespace ldsrace::capture
