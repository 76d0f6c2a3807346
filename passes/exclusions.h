// __attribute__((disable_sanitizer_instrumentation)) leaves a function's own accesses unchecked.
// Its barriers and atomics still order other accesses.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>

namespace ldsrace::passes {

/// Runs before inlining, which would lose the attribute.
void rememberExclusions(llvm::Module& module);

class Exclusions {
public:
  /// Takes what rememberExclusions left in the module.
  explicit Exclusions(llvm::Module& module);

  /// The name of the excluded function that the instruction was written in, if any.
  [[nodiscard]] std::optional<std::string>
  excludedFunctionOf(const llvm::Instruction& instruction) const;

private:
  llvm::SmallPtrSet<const llvm::Metadata*, 4> subprograms;
};

} // namespace ldsrace::passes
