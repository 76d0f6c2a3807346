#include "passes/instrument_module.h"

#include "isa/llvm_versions.h"
#include "passes/address_spaces.h"
#include "passes/call_guards.h"
#include "passes/consult_final_code.h"
#include "passes/displaced_reads.h"
#include "passes/embedded.h"
#include "passes/instrument_function.h"
#include "passes/manual_m0.h"
#include "passes/mode.h"
#include "passes/proof/proven_copies.h"
#include "passes/sink_loads.h"
#include "passes/source_info.h"
#include "passes/source_lines.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace ldsrace::passes {
namespace {

using runtime::SiteTable;

/// With -fgpu-rdc, the linker could replace an inline function by a copy that is not instrumented.
void keepOwnCopiesOfInlineFunctions(Module& module) {
  for (Function& function : module) {
    if (isKernel(function) || function.hasAddressTaken() ||
        !(function.hasLinkOnceODRLinkage() || function.hasAvailableExternallyLinkage()))
      continue;
    function.setLinkage(GlobalValue::InternalLinkage);
    function.setComdat(nullptr);
  }
}

/// The runtime takes on the user's target, and keeps to the registers that full occupancy leaves.
void adaptRuntime(Module& runtime, const Function& userFunction) {
  for (Function& function : runtime) {
    if (function.isDeclaration())
      continue;
    for (const char* name : {"target-cpu", "target-features"}) {
      function.removeFnAttr(name);
      if (userFunction.hasFnAttribute(name))
        function.addFnAttr(userFunction.getFnAttribute(name));
    }
    function.addFnAttr("amdgpu-waves-per-eu", "8,8");
    // A callee's AGPRs come on top of the kernel's VGPRs, and could make it too large to launch.
    if (StringRef features = function.getFnAttribute("target-features").getValueAsString();
        isa::calleesReserveAgprs && features.contains("+mai-insts"))
      function.addFnAttr("target-features", (features + ",-mai-insts").str());
    // Unoptimised code spills scalars to the lanes of vector registers. LLVM 22 can forget to
    // reload such a register at the head of a loop (llvm-project#186348), so they are never moved.
    function.addFnAttr("amdgpu-prealloc-sgpr-spill-vgprs");
  }
}

/// The optimiser has already noted what each function does without, and that no longer holds.
void forgetInferredAttributes(Function& function) {
  bool makesCalls = false;
  auto forget = [](auto& functionOrCall) {
    for (Attribute::AttrKind kind : {Attribute::Memory, Attribute::NoSync, Attribute::Speculatable})
      functionOrCall.removeFnAttr(kind);
  };
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr || call->isInlineAsm() || llvm::isa<IntrinsicInst>(call))
      continue;
    makesCalls = true;
    forget(*call);
    call->setConvergent();
  }
  if (!makesCalls)
    return;
  forget(function);
  function.setConvergent();
  allowRuntimeItsInputs(function);
}

SetVector<GlobalVariable*> variablesOf(const FunctionPlan& kernel, UnitPlan& plans) {
  SetVector<GlobalVariable*> variables;
  for (Function* function : kernel.reach)
    variables.set_union(plans[function].variables);
  return variables;
}

SiteTable::Kernel describeKernel(Function& kernel, UnitPlan& plans,
                                 DenseMap<const Function*, SiteSets>& sites) {
  const FunctionPlan& plan = plans[&kernel];
  SiteTable::Kernel entry = {.symbol = kernel.getName().str(),
                             .instrumented = plan.needsShadow(),
                             .callsOtherUnits = plan.total.callsOtherUnits};
  if (plan.total.usesPinnedRegisters && plan.touchesLds())
    entry.problem =
        "its inline assembly keeps values in fixed registers, which a check would overwrite";
  SiteSets all;
  std::set<std::string> excluded;
  for (Function* function : plan.reach) {
    const SiteSets& own = sites[function];
    all.accesses.insert(own.accesses.begin(), own.accesses.end());
    all.barriers.insert(own.barriers.begin(), own.barriers.end());
    all.unsupported.insert(own.unsupported.begin(), own.unsupported.end());
    excluded.insert(plans[function].excludedFunctions.begin(),
                    plans[function].excludedFunctions.end());
  }
  entry.accessSites = all.accesses.size();
  entry.barrierSites = all.barriers.size();
  entry.unsupportedSites = all.unsupported.size();
  entry.excludedFunctions.assign(excluded.begin(), excluded.end());
  for (const GlobalVariable* variable : variablesOf(plan, plans))
    entry.variables.push_back({nameOf(*variable), uint32_t(kernel.getDataLayout().getTypeAllocSize(
                                                      variable->getValueType()))});
  return entry;
}

void instrumentFunctions(Module& module, OptimizationLevel level, UnitRecords& records,
                         SiteTableBuilder& sites) {
  // One that is only read has become a constant, which LLVM's LDS lowering passes over unless it is
  // dead.
  for (GlobalVariable& variable : module.globals())
    if (variable.getAddressSpace() == LdsSpace)
      variable.setConstant(false);
  for (Function& function : module)
    sinkLdsLoads(function);
  repeatDisplacedReads(module, isa::codeGenLevel(level));
  UnitPlan plans = planUnit(module);
  for (const Function& function : module)
    if (isImport(function) && !function.use_empty())
      sites.table.importedFunctions.push_back(function.getName().str());
  sites.table.hasAddressTakenFunctions = any_of(plans, [](const auto& entry) {
    return !isKernel(*entry.first) && entry.first->hasAddressTaken();
  });
  for (const FunctionPlan& plan : make_second_range(plans))
    if (plan.hasUnknownCallers)
      append_range(sites.table.excludedFunctions, plan.excludedFunctions);
  DenseMap<const Function*, LoadSteps> loadSteps = consultFinalCode(module, level, plans);
  DenseMap<const Function*, KernelProof> proofs = prepareProofs(plans, loadSteps, sites);

  std::unique_ptr<Module> runtime = loadDeviceRuntime(module);
  adaptRuntime(*runtime, *plans.front().first);
  DenseMap<const Function*, SiteSets> functionSites;
  for (auto& [function, plan] : plans) {
    if (isKernel(*function) ? plan.needsShadow() : plan.needsHooks())
      functionSites[function] =
          instrumentFunction(*function, plan, loadSteps[function], proofs[function].addresses,
                             variablesOf(plan, plans).getArrayRef(), {*runtime, records, sites});
    forgetInferredAttributes(*function);
    if (plan.hasUnknownCallers && Target::of(module)->hasReadableCode())
      markAsSeen(*function);
  }
  for (Function* function : make_first_range(plans)) {
    if (!isKernel(*function))
      continue;
    SiteTable::Kernel& entry =
        sites.table.kernels.emplace_back(describeKernel(*function, plans, functionSites));
    KernelProof& proof = proofs[function];
    entry.addresses = std::move(proof.addresses.program);
    entry.hasProvenCopy = proof.provenCopy != nullptr;
    if (entry.hasProvenCopy)
      forgetInferredAttributes(*proof.provenCopy);
  }
  linkPrivately(module, std::move(runtime));
}

} // namespace

void instrumentDeviceModule(Module& module, OptimizationLevel level) {
  auto anyFunction = find_if(module, [](const Function& each) { return !each.isDeclaration(); });
  if (anyFunction == module.end())
    return;
  settleSourceLines(module);
  SiteTableBuilder sites;
  SiteTable& table = sites.table;
  table.target = anyFunction->getFnAttribute("target-cpu").getValueAsString();
  table.isPerturbed = chosenMode() == Mode::Perturb;
  bool isSupported = Target::of(module)->supports(table.target);

  if (isSupported)
    keepOwnCopiesOfInlineFunctions(module);
  UnitRecords records(module);
  if (isSupported) {
    adoptManualM0(module);
    instrumentFunctions(module, level, records, sites);
  } else {
    for (const Function& kernel : make_filter_range(module, isKernel))
      table.kernels.push_back(
          {kernel.getName().str(), "the plugin does not support " + table.target});
  }
  std::ranges::sort(table.kernels, {}, &SiteTable::Kernel::symbol);
  records.finish(table);
}

} // namespace ldsrace::passes
