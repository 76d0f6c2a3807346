// Builds a code object from a kernel in IR or assembly.
#pragma once

#include "driver/compiler.h"

namespace ldsrace::diff {

/// `text` is what was read from the compilation's source. Returns false, after a message that says
/// which step failed, if one does.
bool buildReproducer(const driver::Compilation& compilation, const std::string& text,
                     const std::string& processor, const std::string& output);

} // namespace ldsrace::diff
