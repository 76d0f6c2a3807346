#pragma once

#include "report/input/document.h"

namespace ldsrace::report {

/// Refuses a `diagnostic_summary`, of the check in `field` or of one of its kernel results, that
/// contradicts itself, the findings or the other summaries. `check` was read from `field`.
void validateDiagnosticSummaries(const Field& field, const Check& check, const Report& report);

} // namespace ldsrace::report
