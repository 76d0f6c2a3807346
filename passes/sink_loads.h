#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace ldsrace::passes {

/// Moves each LDS load whose value only one arm of a branch uses into that arm, as the code
/// generator is about to do. rocPRIM's look-back scan has every wave read a word that only the
/// first one uses.
void sinkLdsLoads(llvm::Function& function);

} // namespace ldsrace::passes
