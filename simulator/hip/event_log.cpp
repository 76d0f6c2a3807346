#include "simulator/hip/event_log.h"

#include "simulator/environment.h"
#include "simulator/hip/process.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

namespace ldsrace::hip {
namespace {

/// Stays open, since opening it costs more than a small launch. But programs close descriptors that
/// are not theirs, and the number may then name a file of their own.
class LogFile {
public:
  explicit LogFile(const char* path) : path(path) { reopen(); }

  /// One write, so that the lines of several processes do not mix.
  void append(const std::string& line) {
    if (struct stat now;
        fstat(descriptor, &now) != 0 || now.st_dev != device || now.st_ino != inode)
      reopen();
    check(write(descriptor, line.data(), line.size()) == static_cast<ssize_t>(line.size()));
  }

private:
  void reopen() {
    const int opened = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    struct stat status;
    check(opened >= 0 && fstat(opened, &status) == 0);
    // It must not take the place of a standard stream that the program has closed.
    descriptor = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    check(descriptor >= 0);
    close(opened);
    device = status.st_dev;
    inode = status.st_ino;
  }

  void check(bool succeeded) const {
    if (succeeded)
      return;
    std::fprintf(stderr, "ldsrace: error: cannot write %s: %s\n", path.c_str(), strerror(errno));
    exitWithoutVerdict();
  }

  /// Copied, since programs change their environment.
  const std::string path;
  std::atomic<int> descriptor = -1;
  std::atomic<dev_t> device = 0;
  std::atomic<ino_t> inode = 0;
};

} // namespace

LogLine::LogLine(std::initializer_list<llvm::json::Object::KV> fields) {
  llvm::raw_string_ostream(line) << llvm::json::Value(llvm::json::Object(fields)) << '\n';
}

void LogLine::write() const {
  static LogFile* const file = [] {
    const char* path = std::getenv(sim::environment::eventLog);
    return path && *path ? new LogFile(path) : nullptr;
  }();
  if (file)
    file->append(line);
}

std::string validText(const std::string& text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

} // namespace ldsrace::hip
