#pragma once

#include <llvm/IR/Module.h>

namespace ldsrace::passes {

/// What must be done to a device module before the optimiser sees it.
void prepareDeviceModule(llvm::Module& module);

} // namespace ldsrace::passes
