#pragma once

#include "report/input/document.h"

namespace ldsrace::report {

inline constexpr uint64_t maxReportMib = 256;

/// Reads an aorta.sanitizer_report/0.1 by the rules of AORTA's strict loader. Throws InputError.
Report readReport(const std::filesystem::path& file);
Report readReport(const Document& document);

} // namespace ldsrace::report
