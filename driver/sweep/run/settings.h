// What is the same for every case of a sweep.
#pragma once

#include "driver/sweep/files.h"

namespace ldsrace::sweep {

/// This installation of ldsrace, with the compiler that it builds with.
struct Tool {
  std::string programSha256, runtimeSha256, pluginSha256;
  std::string compilerSha256; ///< Of its version, and of the variables that steer it.
  std::string sha256;         ///< Of all that, and of the simulator.

  static Tool identify();
};

struct Settings {
  std::string device = "auto";
  std::optional<uint64_t> seed;
  std::string cacheFolder;
  std::string commit;
  bool isDryRun = false;
  bool resumes = false;
  bool isVerbose = false;
  Tool tool; ///< Empty in a dry run.

  /// The options that `ldsrace sweep`, `run` and `launch` take alike.
  [[nodiscard]] std::vector<std::string> runOptions() const;
};

/// The variables in our environment that can change a verdict.
report::StringMap steeringVariables();

} // namespace ldsrace::sweep
