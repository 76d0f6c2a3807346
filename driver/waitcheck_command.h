#pragma once

#include "report/report.h"

namespace ldsrace::driver {

/// The wait check of `ldsrace check`, for a program built without the plugin. Prints its findings
/// and one line of counts to stderr. It leaves out LDS conflicts that run-time values may rule
/// out, and code for other targets.
report::Check checkWaits(const std::vector<std::string>& paths);

} // namespace ldsrace::driver
