#pragma once

#include "report/report.h"

#include <string>

namespace ldsrace::report {

/// The text of an aorta.sanitizer_report/0.1 file.
std::string toJson(const Report& report);

/// Replaces bytes that are not UTF-8 with U+FFFD, as toJson does.
std::string withValidUtf8(const std::string& text);

} // namespace ldsrace::report
