// Prepares kernels for the proofs that the host makes before each launch.
#pragma once

#include "passes/proof/address_program.h"

namespace ldsrace::passes {

struct KernelProof {
  AddressProgram addresses;
  /// An uninstrumented copy, for launches whose every access is proven. Null where none will be.
  llvm::Function* provenCopy = nullptr;
};

/// Must come before any function is instrumented. Its remarks say why a kernel has no proof.
llvm::DenseMap<const llvm::Function*, KernelProof>
prepareProofs(const UnitPlan& plans, llvm::DenseMap<const llvm::Function*, LoadSteps>& loadSteps,
              SiteTableBuilder& sites);

} // namespace ldsrace::passes
