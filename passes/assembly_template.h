// An inline assembly block's text, and the operands that stand in it.
#pragma once

#include "isa/registers.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/Error.h>

namespace ldsrace::passes {

/// `$N` in the text is operand N. Outputs come first.
struct AssemblyOperand {
  bool isOutput = false;
  llvm::Value* input = nullptr; ///< For an output, the value that is tied to it.
  std::string text;
  isa::RegisterRange registers; ///< Empty for a constant or a special register.
};

/// The block as the assembler would see it, with made-up registers for the compiler's choices.
class FilledTemplate {
public:
  static llvm::Expected<FilledTemplate> fill(const llvm::CallBase& call);

  /// The operand that was given this register, if any; an output rather than its tied input.
  [[nodiscard]] std::optional<unsigned> operandHolding(unsigned reg) const;
  /// Where an offset in `text` lies in the block's own text.
  [[nodiscard]] size_t templateOffset(size_t offset) const;

  std::string text;
  std::vector<AssemblyOperand> operands;

private:
  std::vector<std::pair<size_t, size_t>> offsetsAfterOperands;
};

/// Makes room for `added` more outputs after the first `outputs`.
std::string renumberOperands(llvm::StringRef text, unsigned outputs, unsigned added);

} // namespace ldsrace::passes
