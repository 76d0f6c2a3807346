#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Passes/OptimizationLevel.h>

namespace ldsrace::passes {

/// Instruments an optimised device module, and links the device runtime into it.
void instrumentDeviceModule(llvm::Module& module, llvm::OptimizationLevel level);

} // namespace ldsrace::passes
