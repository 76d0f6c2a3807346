#pragma once

#include "driver/sweep/recipe/recipe.h"
#include "driver/sweep/run/settings.h"

namespace ldsrace::sweep {

enum class CaseEnd { Ran, Resumed };

/// Builds, selects, checks, and leaves the run area in `folder`. Throws InputError for a bad table,
/// and Interrupted; there is then no report.
CaseEnd runCase(const Recipe& recipe, const fs::path& folder, const Settings& settings);

} // namespace ldsrace::sweep
