// LLVM's assembler. Errors are returned, as `line:column: message`, and never printed.
#pragma once

#include "isa/instruction.h"
#include "isa/mc_target.h"

#include <vector>

namespace ldsrace::isa {

struct AssembledInstruction {
  Instruction instruction;
  /// Where it starts in the text. For one that a macro or `.rept` made, npos.
  size_t textOffset = 0;
  std::string text; ///< As LLVM prints it.
};

/// Describes the instructions of a piece of assembly, such as an inline block with its operands
/// filled in. Data among them is an error, since it may encode anything.
llvm::Expected<std::vector<AssembledInstruction>> assemble(const McTarget& target,
                                                           llvm::StringRef text);

/// Makes a relocatable code object of an assembly file, with line tables that refer to `fileName`
/// unless it brings its own.
llvm::Expected<std::string> assembleObject(const McTarget& target, llvm::StringRef text,
                                           llvm::StringRef fileName);

} // namespace ldsrace::isa
