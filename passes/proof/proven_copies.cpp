#include "passes/proof/proven_copies.h"

#include "isa/error.h"
#include "runtime/layout.h"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace ldsrace::passes {
namespace {

constexpr const char* remarkPass = "ldsrace";

cl::opt<bool> preparesProofs("ldsrace-proofs", cl::init(true),
                             cl::desc("Let the host prove LDS accesses safe before a launch"));

cl::opt<unsigned> proofBudget("ldsrace-proof-budget", cl::init(16384),
                              cl::desc("How many accesses and barriers of a module get proofs, "
                                       "which nearly double their compile time"));

Function* copyOf(Function& kernel) {
  ValueToValueMapTy mapping;
  Function* copy = CloneFunction(&kernel, mapping);
  copy->setName(kernel.getName() + runtime::provenSuffix);
  copy->setComdat(kernel.getComdat());
  return copy;
}

/// Returns whether a store's address depends on data. Its lanes may then collide.
bool remarkOnAccesses(OptimizationRemarkEmitter& remarks, const FunctionPlan& plan,
                      const AddressProgram& addresses) {
  bool storesDependOnData = false;
  for (const Operation& operation : plan.operations) {
    auto guard = addresses.guards.find(&operation);
    if (guard == addresses.guards.end())
      continue;
    bool dependsOnData = guard->second.dependsOnData;
    storesDependOnData |= dependsOnData && accessKindOf(operation) == runtime::AccessKind::Write;
    remarks.emit([&] {
      return OptimizationRemark(remarkPass, "Provable", operation.instruction)
             << (dependsOnData
                     ? "this LDS address depends on data or on the workgroup; a launch checks "
                       "it unless nothing in its range can conflict"
                     : "this LDS address depends only on the launch, and is proven before it");
    });
  }
  return storesDependOnData;
}

} // namespace

DenseMap<const Function*, KernelProof>
prepareProofs(const UnitPlan& plans, DenseMap<const Function*, LoadSteps>& loadSteps,
              SiteTableBuilder& sites) {
  DenseMap<const Function*, KernelProof> proofs;
  size_t spent = 0;
  for (const auto& [kernel, plan] : plans) {
    if (!preparesProofs || !isKernel(*kernel) || !plan.needsShadow())
      continue;
    OptimizationRemarkEmitter remarks(kernel);
    Expected<AddressProgram> addresses =
        spent >= proofBudget ? isa::failure("the module's -ldsrace-proof-budget is spent")
                             : extractAddressProgram(*kernel, plans, loadSteps[kernel], sites);
    if (!addresses) {
      remarks.emit(OptimizationRemarkMissed(remarkPass, "NoProof", kernel)
                   << "every LDS access of this kernel is checked as it runs, because "
                   << toString(addresses.takeError()));
      continue;
    }
    spent += plan.operations.size();
    bool storesDependOnData = remarkOnAccesses(remarks, plan, *addresses);
    proofs[kernel] = {std::move(*addresses), storesDependOnData ? nullptr : copyOf(*kernel)};
  }
  return proofs;
}

} // namespace ldsrace::passes
