#pragma once

#include "report/input/document.h"

namespace ldsrace::sweep {

/// With every alias expanded.
inline constexpr size_t maxYamlNodes = 1'000'000;

/// Reads one YAML document, with anchors and merge keys. Throws InputError.
report::Document parseYaml(std::string_view text, const std::filesystem::path& file);

} // namespace ldsrace::sweep
