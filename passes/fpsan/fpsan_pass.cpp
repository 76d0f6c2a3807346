// Values keep their float types, and so loads, stores, selects, calls and cross-lane moves need no
// change. Each operation becomes a call of runtime/fpsan/, which takes the bits to the ring and
// back.
#include "passes/fpsan/fpsan_pass.h"

#include "passes/embedded.h"
#include "passes/fpsan/calls.h"
#include "passes/fpsan/index_arithmetic.h"
#include "passes/fpsan/integer_decisions.h"
#include "runtime/fpsan/symbols.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Scalar/SROA.h>

#include <cmath>

using namespace llvm;

namespace ldsrace::passes::fpsan {
namespace {

Value* rewriteAtomic(RingBuilder& ring, AtomicRMWInst& atomic) {
  StringRef operation =
      StringSwitch<StringRef>(AtomicRMWInst::getOperationName(atomic.getOperation()))
          .Case("fadd", "add")
          .Case("fsub", "subtract")
          .StartsWith("fmin", "minimum")
          .Default("maximum");
  if (ring.onlyRecords() && !operation.ends_with("imum"))
    return nullptr;
  return ring.swapLoop(
      atomic, [&](Value* old) { return ring.apply(operation, {old, atomic.getValOperand()}); });
}

Value* rewriteComparison(RingBuilder& ring, const FCmpInst& comparison, bool isRetry) {
  if (any_of(comparison.operand_values(), [](const Value* operand) {
        const auto* constant = dyn_cast<Constant>(operand);
        return constant != nullptr && constant->isFiniteNonZeroFP();
      }))
    ring.note(Feature::Threshold);
  Value *a = comparison.getOperand(0), *b = comparison.getOperand(1);
  Value* relation = isRetry
                        ? ring.ownRelation(a, b)
                        : ring.decideRelation(a, b,
                                              isEqualityTest(comparison) ? Decision::Kind::Equality
                                                                         : Decision::Kind::Order);
  return ring.CreateIsNotNull(ring.CreateAnd(relation, comparison.getPredicate()));
}

/// For a law that no ring has: x / 3 = x * (1.0f / 3).
void noteReciprocals(RingBuilder& ring, Instruction& instruction) {
  using namespace PatternMatch;
  const APFloat* constant = nullptr;
  if (match(&instruction, m_FDiv(m_Value(), m_APFloat(constant))) &&
      !constant->getExactInverse(nullptr))
    ring.note(Feature::InexactDivisor);
  if (instruction.getOpcode() != Instruction::FMul &&
      !match(&instruction, m_Intrinsic<Intrinsic::fmuladd>()))
    return;
  for (unsigned index : {0, 1})
    if (match(instruction.getOperand(index), m_APFloat(constant)) &&
        !constant->getExactInverse(nullptr)) {
      double factor = std::abs(constant->convertToDouble()), whole = std::round(1 / factor);
      if (whole < 0x1p16 &&
          std::abs(whole * factor - 1) <
              std::exp2(1.0 - APFloat::semanticsPrecision(constant->getSemantics())))
        ring.note(Feature::RoundedReciprocal);
    }
}

/// What stands for the instruction, or null if it stays.
Value* rewrite(RingBuilder& ring, Instruction& instruction, bool isRetry) {
  if (ring.onlyRecords() && !llvm::isa<FCmpInst, AtomicRMWInst, CallInst>(instruction))
    return nullptr;
  noteReciprocals(ring, instruction);
  SmallVector<Value*> operands(instruction.operand_values());
  switch (instruction.getOpcode()) {
  case Instruction::FNeg:
    return ring.apply("negate", operands);
  case Instruction::FAdd:
    return ring.apply("add", operands);
  case Instruction::FSub:
    return ring.apply("subtract", operands);
  case Instruction::FMul:
    return ring.apply("multiply", operands);
  case Instruction::FDiv:
    return ring.quotient(operands[0], operands[1]);
  case Instruction::FRem:
    return ring.opaque("fmod", operands);
  case Instruction::FCmp:
    return rewriteComparison(ring, cast<FCmpInst>(instruction), isRetry);
  case Instruction::FPExt:
  case Instruction::FPTrunc:
  case Instruction::FPToSI:
  case Instruction::SIToFP:
    return ring.convert(operands[0], instruction.getType());
  case Instruction::FPToUI:
  case Instruction::UIToFP:
    return ring.convert(operands[0], instruction.getType(), /*isSigned=*/false);
  case Instruction::AtomicRMW:
    return cast<AtomicRMWInst>(instruction).isFloatingPointOperation()
               ? rewriteAtomic(ring, cast<AtomicRMWInst>(instruction))
               : nullptr;
  case Instruction::Call:
    return rewriteCall(ring, cast<CallBase>(instruction));
  default:
    return nullptr;
  }
}

/// An element may look like a NaN, and any function may now set one of the driver's variables.
AttributeList withoutPromises(LLVMContext& context, AttributeList attributes) {
  for (unsigned index : attributes.indexes())
    for (Attribute::AttrKind kind :
         {Attribute::NoFPClass, Attribute::Memory, Attribute::Speculatable})
      attributes = attributes.removeAttributeAtIndex(context, index, kind);
  return attributes;
}

void dropPromises(Function& function) {
  function.setAttributes(withoutPromises(function.getContext(), function.getAttributes()));
  for (const char* promise : {"no-nans-fp-math", "no-infs-fp-math", "no-signed-zeros-fp-math"})
    function.removeFnAttr(promise);
  allowRuntimeItsInputs(function);
  for (Instruction& instruction : instructions(function)) {
    if (llvm::isa<FPMathOperator>(instruction))
      instruction.copyFastMathFlags(FastMathFlags());
    if (auto* call = dyn_cast<CallBase>(&instruction))
      call->setAttributes(withoutPromises(function.getContext(), call->getAttributes()));
  }
}

void rewriteFunction(RingBuilder& ring, Function& function, const DenseSet<const Value*>& real,
                     const DenseSet<const Value*>& retries) {
  for (Instruction* instruction : to_vector(make_pointer_range(instructions(function)))) {
    if (real.contains(instruction))
      continue;
    ring.SetInsertPoint(instruction);
    if (Value* replacement = rewrite(ring, *instruction, retries.contains(instruction))) {
      instruction->replaceAllUsesWith(replacement);
      instruction->eraseFromParent();
    }
  }
}

} // namespace

PreservedAnalyses FpsanPass::run(Module& module, ModuleAnalysisManager& analyses) const {
  if (!Triple(module.getTargetTriple()).isAMDGCN() ||
      module.getNamedValue(ldsrace::fpsan::markerSymbol) != nullptr)
    return PreservedAnalyses::all();

  // Unlike inlining, SROA folds no arithmetic.
  auto& functionAnalyses =
      analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
  for (Function& function : module)
    if (!function.isDeclaration())
      functionAnalyses.invalidate(
          function, SROAPass(SROAOptions::PreserveCFG).run(function, functionAnalyses));
  DenseSet<const Value*> real = separateIndexArithmetic(module);

  RingBuilder ring(module, mode);
  SmallVector<Function*> functions;
  for (Function& function : module)
    if (!function.isDeclaration() && !keepsItsArithmetic(function) && !real.contains(&function))
      functions.push_back(&function);
  // Only the mode that records still makes these calls, so they must decide nothing.
  redirectToRealTwins(functions, isReplacedHeaderCall);
  for (Function& function : module)
    if (!function.isIntrinsic())
      dropPromises(function);
  DenseSet<const Value*> retries = traceIntegerDecisions(ring, functions, real);
  for (Function* function : functions)
    rewriteFunction(ring, *function, real, retries);
  ring.finish();
  return PreservedAnalyses::none();
}

} // namespace ldsrace::passes::fpsan
