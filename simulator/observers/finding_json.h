// How a finding travels from the simulator to the driver.
#pragma once

#include "report/race_run.h"

namespace ldsrace::observer {

std::string toJson(const report::LdsFinding& finding);
/// Empty if the text is not what `toJson` wrote.
std::optional<report::LdsFinding> findingFromJson(std::string_view text);

} // namespace ldsrace::observer
