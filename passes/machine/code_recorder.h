// Records what LLVM's assembly printer would emit.
#pragma once

#include "passes/machine/final_code.h"

#include <functional>

namespace llvm {
class MachineInstr;
class Pass;
class TargetMachine;
class MCContext;
} // namespace llvm

namespace ldsrace::machine {

using OriginFinder = std::function<Origin(const llvm::MachineInstr&)>;
/// Takes every function at once, since register use is known only when all callees are.
using CodeConsumer = std::function<void(FinalCode)>;

/// A pass to run in place of the assembly printer. `context` is that of the machine functions.
llvm::Expected<llvm::Pass*> createCodeRecorder(llvm::TargetMachine& machine,
                                               llvm::MCContext& context, OriginFinder findOrigin,
                                               CodeConsumer consume);

} // namespace ldsrace::machine
