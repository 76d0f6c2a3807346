// The wait analysis as a machine pass, for final MIR:
//
//   llc -load libldsrace.so -run-pass=ldsrace-waitcheck -mcpu=gfx950 -filetype=null code.mir
#include "passes/machine/code_recorder.h"
#include "passes/machine/wait_warnings.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/LegacyPassManagers.h>

using namespace llvm;

namespace ldsrace::machine {
namespace {

/// Only an assembly printer can lower machine instructions, and it must be a pass of its own. So
/// this pass does its work by scheduling one.
struct WaitcheckPass : MachineFunctionPass {
  static inline char ID = 0;

  WaitcheckPass() : MachineFunctionPass(ID) {}

  void preparePassManager(PMStack& stack) override {
    PMTopLevelManager& manager = *stack.top()->getTopLevelManager();
    auto* pipeline =
        static_cast<TargetPassConfig*>(manager.findAnalysisPass(&TargetPassConfig::ID));
    auto* machineModule = static_cast<MachineModuleInfoWrapperPass*>(
        manager.findAnalysisPass(&MachineModuleInfoWrapperPass::ID));
    ExitOnError orExit("ldsrace-waitcheck: ");
    if (!pipeline || !machineModule)
      orExit(createStringError("this pass needs a code generator"));
    manager.schedulePass(orExit(createCodeRecorder(
        pipeline->getTM<TargetMachine>(), machineModule->getMMI().getContext(),
        [](const MachineInstr& instruction) {
          return Origin{.location = instruction.getDebugLoc().get()};
        },
        warnAboutMissingWaits)));
  }

  bool runOnMachineFunction(MachineFunction& /*function*/) override { return false; }
};

const RegisterPass<WaitcheckPass> registration("ldsrace-waitcheck", "Warn of missing s_waitcnt");

} // namespace
} // namespace ldsrace::machine
