// The driver's side of a Trace (runtime/fpsan/trace.h).
#pragma once

#include "runtime/fpsan/trace.h"

#include <span>
#include <string>

namespace ldsrace::diff {

/// It takes memory only where it is used.
class SharedTrace {
public:
  /// Throws std::system_error.
  SharedTrace();
  SharedTrace(const SharedTrace&) = delete;
  SharedTrace& operator=(const SharedTrace&) = delete;
  ~SharedTrace();

  /// Where a program can open it.
  [[nodiscard]] std::string path() const;
  /// Before each run. The decisions stay.
  void rewind(fpsan::Trace::Mode mode, fpsan::Trace::Keys keys, fpsan::Trace::Mode ofOperands);
  [[nodiscard]] const fpsan::Trace::Run& lastRun() const { return traces->ofPath.run; }
  [[nodiscard]] std::span<fpsan::Decision> decisions() const;

private:
  int descriptor;
  fpsan::Traces* traces;
};

} // namespace ldsrace::diff
