// Turns what the device recorded into the terms of the source.
#pragma once

#include "runtime/results/journal.h"

#include <variant>

namespace ldsrace::runtime {

std::variant<report::LdsFinding, report::Gap> explain(const Journal& journal,
                                                      const RawFinding& raw);

} // namespace ldsrace::runtime
