// Keeps each LDS access's own source line through optimisation.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

namespace ldsrace::passes {

/// Where the instruction stood in the source, or null without debug information.
const llvm::DILocation* sourceLocationOf(const llvm::Instruction& instruction);

} // namespace ldsrace::passes
