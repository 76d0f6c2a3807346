#pragma once

#include <llvm/IR/Module.h>

namespace ldsrace::passes {

/// Attaches the host runtime to a host unit that uses HIP. Returns whether the unit changed.
bool attachHostRuntime(llvm::Module& module);

} // namespace ldsrace::passes
