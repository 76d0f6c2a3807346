// The wait analysis as compiler warnings.
#pragma once

#include "passes/machine/final_code.h"

namespace ldsrace::machine {

/// Warns, through each function's LLVMContext, of every missing wait that is certain. Call it
/// before the module changes, since the origins point into it.
void warnAboutMissingWaits(const FinalCode& code);

} // namespace ldsrace::machine
