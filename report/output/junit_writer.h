#pragma once

#include "report/output/case_result.h"

namespace ldsrace::report {

/// One test for each case. Only a case with a verdict that was expected, or a clean one, passes:
/// one that is not covered is skipped.
std::string toJunit(CaseResults cases);

} // namespace ldsrace::report
