// What `ldsrace waitcheck` shares with the commands that build a program.
#pragma once

#include "report/race_run.h"

namespace ldsrace::driver {

/// The wait check of programs that were built without the plugin. Prints its findings and counts
/// to stderr. It leaves out undecided conflicts with loads to LDS, and code for other targets.
/// Kernels are checked for the workgroups that they were `launched` with.
report::Check checkWaits(const std::vector<std::string>& paths,
                         std::span<const report::KernelCoverage> launched = {});

} // namespace ldsrace::driver
