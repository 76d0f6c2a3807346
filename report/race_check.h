#pragma once

#include "report/race_run.h"

namespace ldsrace::report {

/// Adds the run to a report as its `consan` check, which is AORTA's name for the race check.
void addRaceCheck(Report& report, const RaceRun& run, std::optional<int> returnCode,
                  StringMap backend);

} // namespace ldsrace::report
