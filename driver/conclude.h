#pragma once

#include "driver/command.h"
#include "report/report.h"

#include <string>

namespace ldsrace::driver {

/// Writes the report to `path`, unless that is empty, and gives the exit status for its verdict.
ExitStatus conclude(const report::Report& report, const std::string& path);

/// Prints `ldsrace: error: message`.
void printError(const std::string& message);

} // namespace ldsrace::driver
