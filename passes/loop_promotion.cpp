// To keep a variable in a register through a loop, LICM loads it before the loop, in every thread,
// even if only one thread would have touched it. That load races although the source has none, and
// `sanitize_thread` does not prevent it. So promotion is off for just the loops where it can
// happen.
#include "passes/loop_promotion.h"

#include "passes/address_spaces.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace ldsrace::passes {
namespace {

/// LICM speculates only where it knows the address to be valid: in a variable or behind a
/// reference.
bool storesToFixedLds(const Instruction& instruction, const Loop& loop) {
  const auto* store = dyn_cast<StoreInst>(&instruction);
  if (store == nullptr)
    return false;
  const Value* base = store->getPointerOperand()->stripInBoundsConstantOffsets();
  const auto* element = dyn_cast<GEPOperator>(base);
  if (!loop.isLoopInvariant(base) || (element != nullptr && !element->hasAllConstantIndices()))
    return false;
  const Value* object = getUnderlyingObject(base);
  const auto* parameter = dyn_cast<Argument>(object);
  return object->getType()->getPointerAddressSpace() == LdsSpace ||
         (parameter != nullptr && parameter->getDereferenceableBytes() > 0 &&
          parameter->getType()->getPointerAddressSpace() == GenericSpace);
}

bool mayPromoteLds(const Loop& loop) {
  return Triple(loop.getHeader()->getModule()->getTargetTriple()).isAMDGCN() &&
         any_of(loop.blocks(), [&](const BasicBlock* block) {
           return any_of(*block, [&](const Instruction& it) { return storesToFixedLds(it, loop); });
         });
}

} // namespace

void preventSpeculativePromotion(PassInstrumentationCallbacks& callbacks) {
  auto* disabled =
      static_cast<cl::opt<bool>*>(cl::getRegisteredOptions().lookup("disable-licm-promotion"));
  if (disabled == nullptr || disabled->getNumOccurrences() > 0)
    return;
  // Every pass sets it, so that it does not stay on for the code generator's own LICM.
  callbacks.registerBeforeNonSkippedPassCallback([disabled](StringRef pass, const Any& unit) {
    const auto* loop = any_cast<const Loop*>(&unit);
    *disabled = loop != nullptr && pass.contains("ICMPass") && mayPromoteLds(**loop);
  });
}

} // namespace ldsrace::passes
