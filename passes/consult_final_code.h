#pragma once

#include "passes/load_steps.h"

#include <llvm/Passes/OptimizationLevel.h>

namespace ldsrace::passes {

/// Does all that needs the uninstrumented final code, which is generated only if something does: it
/// warns of missing waits, holds kernels to their occupancy, and places loads to LDS.
llvm::DenseMap<const llvm::Function*, LoadSteps>
consultFinalCode(llvm::Module& module, llvm::OptimizationLevel level, const UnitPlan& plans);

} // namespace ldsrace::passes
