#pragma once

#include "passes/hook_builder.h"
#include "passes/load_steps.h"
#include "passes/proof/address_program.h"

namespace ldsrace::passes {

/// `variables` are those whose addresses a kernel is to tell the host.
SiteSets instrumentFunction(llvm::Function& function, const FunctionPlan& plan,
                            const LoadSteps& loadSteps, const AddressProgram& addresses,
                            llvm::ArrayRef<llvm::GlobalVariable*> variables, UnitState unit);

} // namespace ldsrace::passes
