// What the simulator said about a run; simulator/environment.h has the format.
#pragma once

#include "report/race_run.h"

#include <set>

namespace ldsrace::driver {

struct SimulatorLog {
  /// A missing file is an empty log.
  static SimulatorLog read(const std::string& path);

  /// Adds the faults, and the launches that went past the host runtime.
  void addGapsTo(report::RaceRun& run) const;

  std::set<std::string> kernels;
  std::vector<std::string> faults;
  uint64_t launches = 0;
  uint64_t waveInstructions = 0;
  double kernelSeconds = 0;
};

} // namespace ldsrace::driver
