// Appends events to the log that simulator/environment.h describes. Any thread may do so.
#pragma once

#include <llvm/Support/JSON.h>

namespace ldsrace::hip {

/// An event, ready to be written, as often as it happens.
class LogLine {
public:
  /// Its strings must have been through `validText`.
  explicit LogLine(std::initializer_list<llvm::json::Object::KV> fields);

  /// If that fails, the process ends without a verdict.
  void write() const;

private:
  std::string line;
};

std::string validText(const std::string& text);

} // namespace ldsrace::hip
