#pragma once

#include "report/output/case_result.h"

#include <filesystem>

namespace ldsrace::report {

/// SARIF 2.1.0: a result for each finding, and a notification for each case that fails the gate or
/// is not covered. Files under `sourceRoot` are named relative to it.
std::string toSarif(CaseResults cases, const std::filesystem::path& sourceRoot);

} // namespace ldsrace::report
