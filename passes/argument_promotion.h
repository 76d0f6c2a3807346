#pragma once

namespace llvm {
class PassInstrumentationCallbacks;
} // namespace llvm

namespace ldsrace::passes {

/// Stops LLVM from moving a function's LDS loads into its callers.
void preventArgumentPromotion(llvm::PassInstrumentationCallbacks& callbacks);

} // namespace ldsrace::passes
