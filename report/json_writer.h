#pragma once

#include "report/report.h"

#include <string>

namespace ldsrace::report {

/// The text of an aorta.sanitizer_report/0.1 file.
std::string toJson(const Report& report);

} // namespace ldsrace::report
