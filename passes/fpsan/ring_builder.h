// Emits calls to FPSan's device runtime in place of one instruction at a time.
#pragma once

#include "passes/mode.h"
#include "runtime/fpsan/symbols.h"
#include "runtime/fpsan/trace.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace ldsrace::passes::fpsan {

using ldsrace::fpsan::Decision;
using ldsrace::fpsan::Feature;

/// Whether it is f16, bf16, f32 or f64, or a vector of one.
inline bool isFloat(const llvm::Value* value) { return value->getType()->isFPOrFPVectorTy(); }

/// Also for those that let a NaN pass.
inline bool isEqualityTest(const llvm::CmpInst& test) {
  return llvm::CmpInst::isEquality(test.getPredicate());
}

class RingBuilder : public llvm::IRBuilder<> {
public:
  RingBuilder(llvm::Module& module, Mode mode);

  /// The runtime's `operation` (runtime/fpsan/operations.h) for the format of the first operand,
  /// element by element. The result is like that operand, unless `resultElement` is given.
  llvm::Value* apply(const llvm::Twine& operation, llvm::ArrayRef<llvm::Value*> operands,
                     llvm::Type* resultElement = nullptr);
  /// Calls the runtime once, and returns an integer.
  llvm::Value* callRuntime(llvm::Type* format, const llvm::Twine& operation,
                           llvm::ArrayRef<llvm::Value*> arguments);

  /// From a float to any number, or from an integer to a float.
  llvm::Value* convert(llvm::Value* value, llvm::Type* type, bool isSigned = true);
  llvm::Value* quotient(llvm::Value* a, llvm::Value* b);
  /// A function that has no laws. The operands may include integers.
  llvm::Value* opaque(llvm::StringRef name, llvm::ArrayRef<llvm::Value*> operands);

  /// A loop around a compare-and-swap, in place of `atomic`. Returns the old value.
  llvm::Value* swapLoop(llvm::AtomicRMWInst& atomic,
                        llvm::function_ref<llvm::Value*(llvm::Value*)> update);

  // Every mode must make the same decisions in the same order, which numbers their sites. `apply`
  // makes one for a minimum or a maximum.
  /// A Relation.
  llvm::Value* decideRelation(llvm::Value* a, llvm::Value* b, Decision::Kind kind);
  /// Likewise, but it is no decision.
  llvm::Value* ownRelation(llvm::Value* a, llvm::Value* b);
  /// The float's sign bit, in its place in an integer.
  llvm::Value* decideSign(llvm::Value* x);
  /// `own` is an integer that was computed from the `operands`.
  llvm::Value* decideValue(Decision::Kind kind, llvm::Value* own,
                           llvm::ArrayRef<llvm::Value*> operands);
  /// A 64-bit `hash`, with a number or a vector taken in.
  llvm::Value* hashed(llvm::Value* hash, llvm::Value* value);
  void addToPath(llvm::Value* hash);

  /// Whether floats stay real, and only decisions are rewritten.
  [[nodiscard]] bool onlyRecords() const { return mode == Mode::FpsanRecord; }

  /// Tells the driver that this block ran.
  void note(Feature feature);
  /// Tells the driver, if it runs, that `what` has no rule. `condition` is an i32.
  void noteNoRule(const llvm::Twine& what, llvm::Value* condition = nullptr);

  /// Links in what was called.
  void finish();

private:
  llvm::Value* call(const llvm::Twine& name, llvm::ArrayRef<llvm::Value*> arguments);
  llvm::Value* trace();
  llvm::GlobalVariable* variableForDriver(const std::string& symbol, llvm::Type* type = nullptr);
  llvm::GlobalVariable* variableOf(Feature feature);
  void noteFeaturesOf(llvm::StringRef operation, llvm::Type* format);
  llvm::Value* toInteger(llvm::Value* value, llvm::Type* type, bool isSigned);

  llvm::Module& module;
  const Mode mode;
  std::unique_ptr<llvm::Module> runtime;
  llvm::DenseSet<std::pair<llvm::BasicBlock*, char>> notes;
  uint32_t sites = 0;
};

} // namespace ldsrace::passes::fpsan
