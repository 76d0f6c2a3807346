// Checks FPSan's answer where its ring alone cannot be trusted.
#pragma once

#include "driver/diff/trial.h"

namespace ldsrace::diff {

/// Starts in the ring that the user chose. Throws BuildFailed.
Comparison compareUnderFpsan(const DiffOptions& options, Subject& subject);

} // namespace ldsrace::diff
