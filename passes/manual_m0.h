#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace ldsrace::passes {

/// Gives each load to LDS that has a placeholder for its destination the address that inline
/// assembly has just put in M0.
void adoptManualM0(llvm::Module& module);

} // namespace ldsrace::passes
