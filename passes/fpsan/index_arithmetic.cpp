// In the ring, such a count would be noise: the loop that it bounds could be skipped in both
// programs, and they would agree for no good reason. The arithmetic is copied, because the same
// values may be data elsewhere.
#include "passes/fpsan/index_arithmetic.h"

#include "passes/fpsan/calls.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace ldsrace::passes::fpsan {
namespace {

Function* calleeOf(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr ? call->getCalledFunction() : nullptr;
}

/// The front end may route an exit through a block that cleans up, so either way counts.
bool isLoopExit(const FCmpInst& comparison, const LoopInfo& loops) {
  return any_of(comparison.users(), [&](const User* user) {
    const BasicBlock* block = cast<Instruction>(user)->getParent();
    const Loop* loop = loops.getLoopFor(block);
    return user == block->getTerminator() && loop != nullptr &&
           (loop->isLoopExiting(block) || loop->getHeader() == block);
  });
}

class Separator {
public:
  void separateIn(Function& function) {
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    SmallVector<Instruction*> roots;
    for (Instruction& instruction : instructions(function))
      if (auto* comparison = dyn_cast<FCmpInst>(&instruction);
          comparison != nullptr ? isLoopExit(*comparison, loops)
                                : llvm::isa<FPToSIInst, FPToUIInst>(instruction))
        roots.push_back(&instruction);
    for (Instruction* root : roots)
      if (SetVector<Instruction*> slice; findSlice(*root, slice))
        copy(*root, slice);
  }

  void callRealTwin(Instruction& instruction) {
    Function* callee = calleeOf(instruction);
    if (callee == nullptr || callee->isDeclaration() || keepsItsArithmetic(*callee) ||
        real.contains(callee))
      return;
    if (!twins.contains(callee)) {
      ValueToValueMapTy unused;
      Function* twin = twins[callee] = CloneFunction(callee, unused);
      twin->setLinkage(GlobalValue::InternalLinkage);
      twin->setComdat(nullptr);
      real.insert(twin);
      for (Instruction& inner : instructions(*twin))
        callRealTwin(inner);
    }
    cast<CallBase>(instruction).setCalledFunction(twins[callee]);
  }

  DenseSet<const Value*> real;

private:
  /// Whether its result depends only on its operands. The headers wrap each builtin in functions.
  bool isPure(const Instruction& instruction) {
    const Function* callee = calleeOf(instruction);
    if (callee == nullptr)
      return !instruction.mayReadOrWriteMemory();
    if (callee->isDeclaration() || keepsItsArithmetic(*callee))
      return callee->doesNotAccessMemory() && !callee->isConvergent();
    if (auto [known, isNew] = pureFunctions.try_emplace(callee, false); !isNew)
      return known->second;
    bool pure = all_of(instructions(*callee), [&](const Instruction& i) { return isPure(i); });
    return pureFunctions[callee] = pure;
  }

  /// An integer operand counts only if it is converted: otherwise it may be the bits of a float.
  bool onlyComputes(const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction))
      return isPure(instruction) && any_of(call->args(), isFloat);
    return llvm::isa<UnaryOperator, BinaryOperator, CastInst, PHINode, SelectInst, FCmpInst>(
               instruction) &&
           !llvm::isa<BitCastInst>(instruction);
  }

  /// Collects the floats that `root` depends on. Returns false if one of them may be data.
  bool findSlice(Instruction& root, SetVector<Instruction*>& slice) {
    constexpr size_t longestSlice = 256;
    slice.insert(&root);
    for (size_t next = 0; next < slice.size(); ++next) {
      if (next == longestSlice || !onlyComputes(*slice[next]))
        return false;
      for (Value* operand : slice[next]->operand_values()) {
        if (llvm::isa<Constant>(operand) || !(isFloat(operand) || llvm::isa<FCmpInst>(operand)))
          continue;
        if (!llvm::isa<Instruction>(operand))
          return false;
        slice.insert(cast<Instruction>(operand));
      }
    }
    return true;
  }

  void copy(Instruction& root, const SetVector<Instruction*>& slice) {
    DenseMap<Value*, Instruction*> copies = {{&root, &root}};
    for (Instruction* original : drop_begin(slice)) {
      Instruction* copy = copies[original] = original->clone();
      copy->insertBefore(original->getIterator());
    }
    for (Instruction* original : slice) {
      Instruction* copy = copies[original];
      for (Use& operand : copy->operands())
        if (Instruction* copied = copies.lookup(operand))
          operand.set(copied);
      callRealTwin(*copy);
      real.insert(copy);
    }
  }

  DenseMap<const Function*, bool> pureFunctions;
  DenseMap<const Function*, Function*> twins;
};

} // namespace

DenseSet<const Value*> separateIndexArithmetic(Module& module) {
  Separator separator;
  for (Function* function : to_vector(make_pointer_range(module)))
    if (!function->isDeclaration() && !keepsItsArithmetic(*function))
      separator.separateIn(*function);
  return std::move(separator.real);
}

void redirectToRealTwins(ArrayRef<Function*> functions,
                         function_ref<bool(const Instruction&)> isChosen) {
  Separator separator;
  for (Function* function : functions)
    for (Instruction& instruction : instructions(*function))
      if (isChosen(instruction))
        separator.callRealTwin(instruction);
}

} // namespace ldsrace::passes::fpsan
