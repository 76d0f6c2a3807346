// In a file of its own, which the plugin does not link: a compiler may lack these entry points.
#include "isa/mc_target.h"

#include <llvm/Support/TargetSelect.h>

#include <mutex>

namespace ldsrace::isa {

void initializeLlvmTarget() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmParser();
    LLVMInitializeAMDGPUDisassembler();
  });
}

} // namespace ldsrace::isa
