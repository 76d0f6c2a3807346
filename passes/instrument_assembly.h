#pragma once

#include "passes/hook_builder.h"
#include "passes/inline_assembly.h"
#include "passes/load_step_emitter.h"

namespace ldsrace::passes {

/// Replaces `call` by the block's pieces and their checks.
void instrumentAssembly(HookBuilder& builder, LoadStepEmitter& loadSteps, llvm::CallInst& call,
                        const AssemblyBlock& block, bool tracksAtomics);

} // namespace ldsrace::passes
