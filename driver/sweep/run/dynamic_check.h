#pragma once

#include "driver/sweep/run/materials.h"

namespace ldsrace::sweep {

/// The `consan` check: the command under `ldsrace run`, and each launch file under `ldsrace
/// launch`. There must be at least one of them.
report::Check checkRaces(const report::Report& selection, const Materials& materials,
                         const Workspace& workspace);

} // namespace ldsrace::sweep
