// A recipe's static checks, made by `ldsrace waitcheck`.
#pragma once

#include "driver/sweep/run/materials.h"

namespace ldsrace::sweep {

/// The `waitcheck` check of the selected kernels.
report::Check checkSelectedWaits(const report::Report& selection, const Materials& materials,
                                 const Workspace& workspace);

/// The `waitcheck_preflight` check of the code that the race check runs, as far as the recipe shows
/// which that is. None if it shows none.
std::optional<report::Check> checkLoadedWaits(const report::Report& selection,
                                              const Materials& materials,
                                              const Workspace& workspace);

inline constexpr const char* preflightName = "waitcheck_preflight";

} // namespace ldsrace::sweep
