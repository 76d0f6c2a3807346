// Keeps real the float arithmetic that only counts, as in `ceil(n / 16.0f)`.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Module.h>

namespace ldsrace::passes::fpsan {

/// Where a conversion to an integer or a loop's exit depends on nothing but integers and constants,
/// gives it its own copy of that arithmetic. Returns the instructions and functions that FPSan must
/// leave alone. Local variables must be in registers.
llvm::DenseSet<const llvm::Value*> separateIndexArithmetic(llvm::Module& module);

/// Lets the chosen calls in `functions` go to new copies of their callees, and of all that those
/// call.
void redirectToRealTwins(llvm::ArrayRef<llvm::Function*> functions,
                         llvm::function_ref<bool(const llvm::Instruction&)> isChosen);

} // namespace ldsrace::passes::fpsan
