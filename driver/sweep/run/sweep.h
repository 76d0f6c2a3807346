#pragma once

#include "driver/sweep/run/settings.h"
#include "driver/sweep/run/sweep_plan.h"

namespace ldsrace::sweep {

struct CaseToRun {
  std::string name;
  fs::path recipe, folder;
};

/// Runs up to `jobs` cases at once, and prints each one's result as it ends. Returns whether all
/// are clean by AORTA's rule: pass or warn, and complete.
bool runSweep(const std::vector<CaseToRun>& cases, const Settings& settings, unsigned jobs);

} // namespace ldsrace::sweep
