#pragma once

namespace llvm {
class PassInstrumentationCallbacks;
} // namespace llvm

namespace ldsrace::passes {

/// Stops LICM from loading an LDS variable ahead of a loop that only may store to it.
void preventSpeculativePromotion(llvm::PassInstrumentationCallbacks& callbacks);

} // namespace ldsrace::passes
