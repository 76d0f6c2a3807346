#include "passes/source_lines.h"

using namespace llvm;

namespace ldsrace::passes {

const DILocation* sourceLocationOf(const Instruction& instruction) {
  return instruction.getDebugLoc().get();
}

} // namespace ldsrace::passes
