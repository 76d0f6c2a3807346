// Keeps each LDS access's source line through optimisation, without changing what the optimiser
// does.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

namespace ldsrace::passes {

/// Gives accesses back the lines that they have lost since the last call, and notes the current
/// ones.
void keepSourceLines(llvm::Function& function);

/// The last call, which leaves only what mergedLocationsOf reads.
void settleSourceLines(llvm::Module& module);

/// Other places in the source that the optimiser merged into this access. They have no inlining
/// chain.
llvm::SmallVector<const llvm::DILocation*> mergedLocationsOf(const llvm::Instruction& access);

} // namespace ldsrace::passes
