#pragma once

#include "driver/sweep/recipe/recipe.h"

namespace ldsrace::sweep {

/// A report with the recipe's worklist and no checks yet. Throws InputError for a bad table.
report::Report selectKernels(const Recipe& recipe);

} // namespace ldsrace::sweep
