#pragma once

#include "report/report.h"

namespace ldsrace::report {

/// Whether the finding is a race that says where in LDS it is.
bool hasConflictPage(const Finding& finding);

/// Draws the two accesses between their barriers and on the LDS bytes, above their source.
std::string conflictPage(const std::string& caseName, const Finding& finding);

} // namespace ldsrace::report
