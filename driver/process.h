#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ldsrace::driver {

struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::string> environment; ///< On top of our own.
  std::optional<double> timeoutSeconds;
};

struct ProcessEnd {
  int returnCode = 0; ///< Minus the signal's number, if one ended it.
  bool timedOut = false;
  bool interrupted = false;
  bool leftProcesses = false; ///< Something that it started was still running.
};

/// Runs a command to its end, with our standard streams. A time-out ends its children too, and a
/// signal that would end us is passed on. Throws std::system_error if it cannot start.
ProcessEnd runProcess(const Command& command);

} // namespace ldsrace::driver
