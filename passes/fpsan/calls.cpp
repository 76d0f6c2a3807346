// Intrinsics and the math library's functions are first reduced to one plain name, such as `exp2`,
// so that it does not matter which of them a header chose. Whatever takes or gives a float and is
// not known here has no rule, and says so when it runs.
#include "passes/fpsan/calls.h"

#include "passes/fpsan/matrix.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace ldsrace::passes::fpsan {
namespace {

using Operands = ArrayRef<Value*>;

bool holdsFloat(const Type* type) {
  return type->isFloatingPointTy() || any_of(type->subtypes(), holdsFloat);
}

/// Whether `name` is among the `words`, which spaces separate.
bool isOneOf(StringRef name, StringRef words) { return is_contained(split(words, ' '), name); }

//===--- Names ------------------------------------------------------------------------------===//

/// Without its type suffix and rounding mode.
StringRef libraryName(StringRef symbol) {
  static const Regex parts("^__ocml_(native_)?([a-z0-9]+)(_rt[enpz])?_2?f(16|32|64)(_.*)?$");
  SmallVector<StringRef> matches;
  return parts.match(symbol, &matches) ? matches[2] : symbol;
}

StringRef withoutSynonym(StringRef name) {
  static constexpr std::pair<StringLiteral, StringLiteral> synonyms[] = {
      {"add", "fadd"},
      {"subtract", "sub"},
      {"negate", "neg"},
      {"fabs", "abs"},
      {"multiply", "mul fmul amdgcn.fmul.legacy"},
      {"divide", "div amdgcn.fdiv.fast"},
      {"fma", "fmuladd mad amdgcn.fmad.ftz"},
      {"minimum", "fmin min minnum minimumnum fminimum"},
      {"maximum", "fmax max maxnum maximumnum fmaximum"},
      {"reciprocal", "recip amdgcn.rcp"},
      {"sqrt", "amdgcn.sqrt"},
      {"rsqrt", "amdgcn.rsq"},
      {"exp2", "amdgcn.exp2"},
      {"log2", "amdgcn.log"},
      {"ldexp", "scalbn"},
      {"pow", "powi pown powr"},
      {"rint", "nearbyint roundeven lrint llrint"},
      {"round", "lround llround"},
      {"fract", "amdgcn.fract"}};
  for (auto [plain, others] : synonyms)
    if (isOneOf(name, others))
      return plain;
  return name;
}

/// It passes the bits of floats on.
bool onlyMoves(StringRef name) {
  static const Regex moves(
      "^(ssa\\.copy|arithmetic\\.fence|fake\\.use|is\\.constant|masked\\..*|"
      "vector\\.(insert|extract|reverse|splice|(de)?interleave.*)|amdgcn\\.(read(first)?lane|"
      "writelane|permlane.*|(mov|update)\\.dpp8?|set\\.inactive|(strict\\.)?w[wq]m|"
      "(ds\\.read|global\\.load)\\.tr.*|((raw|struct)\\.(ptr\\.)?(atomic\\.)?|s\\.)buffer\\."
      "(load|store|atomic\\.swap)))$");
  return moves.match(name);
}

bool isMathLibrary(const Function& function) { return function.getName().starts_with("__ocml"); }

/// Empty if it is no intrinsic, and not in the math library.
StringRef builtinName(const Function* callee) {
  if (callee == nullptr || (!callee->isIntrinsic() && !isMathLibrary(*callee)))
    return "";
  return withoutSynonym(callee->isIntrinsic()
                            ? Intrinsic::getBaseName(callee->getIntrinsicID()).split('.').second
                            : libraryName(callee->getName()));
}

bool isChoice(StringRef name) {
  name.consume_front("vector.reduce.");
  return isOneOf(withoutSynonym(name), "minimum maximum amdgcn.fmed3 fabs copysign");
}

constexpr StringLiteral classTests =
    "is.fpclass amdgcn.class isnan isinf isfinite isnormal fpclassify";

/// Intrinsics that are plain functions of their operands, with no law that we keep.
constexpr StringLiteral opaqueIntrinsics =
    "tan asin acos atan atan2 sinh cosh tanh floor ceil trunc rint round fract amdgcn.sin "
    "amdgcn.cos";

//===--- Mathematics ------------------------------------------------------------------------===//

Value* scaled(RingBuilder& ring, Value* x, float factor) {
  Value* constant = ConstantFP::get(x->getType()->getWithNewType(ring.getFloatTy()), factor);
  return ring.apply("multiply", {x, ring.convert(constant, x->getType())});
}

/// The factors are those with which HIP's headers write `__expf` and the like.
Value* rewriteExponential(RingBuilder& ring, StringRef name, Value* x) {
  if (name == "exp" || name == "exp10")
    return ring.apply("exp2", {scaled(ring, x, name == "exp" ? 0x1.715476p+0F : 0x1.a934f0p+1F)});
  ring.note(Feature::Logarithm);
  Value* log2 = ring.opaque("log2", {x});
  return name == "log2" ? log2
                        : scaled(ring, log2, name == "log" ? 0x1.62e430p-1F : 0x1.344136p-2F);
}

Value* rewriteReduction(RingBuilder& ring, StringRef operation, Operands operands) {
  Value* result = operands.size() == 2 ? operands.front() : nullptr;
  if (auto* start = dyn_cast_or_null<ConstantFP>(result);
      start != nullptr && start->isZero() && operation == "add")
    result = nullptr; // -0 is no zero in the scrambled ring.
  Value* vector = operands.back();
  for (unsigned i = 0; i < cast<FixedVectorType>(vector->getType())->getNumElements(); ++i) {
    Value* element = ring.CreateExtractElement(vector, i);
    result = result == nullptr ? element : ring.apply(operation, {result, element});
  }
  return result;
}

Value* rewriteDot(RingBuilder& ring, Operands operands) {
  Value* sum = operands[2];
  auto element = [&](Value* pair, unsigned index) {
    return ring.convert(ring.CreateExtractElement(asFloats(ring, pair), index), sum->getType());
  };
  for (unsigned index : {0, 1})
    sum = ring.apply("fma", {element(operands[0], index), element(operands[1], index), sum});
  return sum;
}

Value* rewriteMedian(RingBuilder& ring, Operands operands) {
  Value* lesser = ring.apply("minimum", operands.take_front(2));
  Value* greater = ring.apply("maximum", operands.take_front(2));
  return ring.apply("maximum", {lesser, ring.apply("minimum", {greater, operands[2]})});
}

/// `fabs`, or with two operands `copysign`. In every ring, flipping the sign bit negates.
Value* rewriteSign(RingBuilder& ring, Operands operands) {
  Value* flip = ring.decideSign(operands[0]);
  if (operands.size() == 2)
    flip = ring.CreateXor(flip, ring.decideSign(operands[1]));
  return ring.CreateBitCast(ring.CreateXor(ring.CreateBitCast(operands[0], flip->getType()), flip),
                            operands[0]->getType());
}

/// Null if `name` has no rule of its own.
Value* rewriteMathematics(RingBuilder& ring, StringRef name, Operands operands, Type* result) {
  Value* x = operands.front();
  if (isOneOf(name,
              "add subtract multiply fma minimum maximum negate reciprocal sqrt exp2 sin cos"))
    return ring.apply(name, operands);
  if (isOneOf(name, "fabs copysign"))
    return rewriteSign(ring, operands);
  if (name == "divide")
    return ring.quotient(x, operands[1]);
  if (isOneOf(name, "exp exp10 log log2 log10"))
    return rewriteExponential(ring, name, x);
  if (name == "rsqrt")
    return ring.apply("reciprocal", {ring.apply("sqrt", {x})});
  if (name == "pow") {
    Value* exponent = operands[1];
    exponent = ring.convert(exponent, exponent->getType()->getWithNewType(result->getScalarType()));
    return ring.apply("wholePower", {x, exponent, ring.opaque(name, operands)});
  }
  if (name == "canonicalize")
    return x;
  if (name == "ldexp")
    return ring.apply("multiply",
                      {x, ring.CreateLdexp(ConstantFP::get(x->getType(), 1), operands[1])});
  if (name == "amdgcn.fmed3")
    return rewriteMedian(ring, operands);
  if (name == "sincos" && operands.size() == 2) {
    ring.CreateStore(ring.apply("cos", {x}), operands[1]);
    return ring.apply("sin", {x});
  }
  if (name == "amdgcn.cvt.pkrtz")
    return ring.convert(ring.CreateInsertElement(ring.CreateVectorSplat(2, x), operands[1], 1),
                        result);
  if (name.starts_with("cvtrt") || isOneOf(name, "fptrunc.round fptosi.sat fptoui.sat"))
    return ring.convert(x, result, name != "fptoui.sat");
  if (name.starts_with("amdgcn.fdot2"))
    return result->isFloatingPointTy() ? rewriteDot(ring, operands) : nullptr;
  if (name.consume_front("vector.reduce."))
    return rewriteReduction(ring, withoutSynonym(name), operands);
  return nullptr;
}

Value* rewriteBuiltin(RingBuilder& ring, CallBase& call, const Function& callee) {
  StringRef name = builtinName(&callee);
  SmallVector<Value*> operands(call.args());
  if ((ring.onlyRecords() && !isChoice(name)) || onlyMoves(name) || name == "signbit" ||
      (name.starts_with("cvtrt") && !isFloat(operands[0])))
    return nullptr;
  if (isOneOf(name, classTests)) {
    call.setArgOperand(0, ring.apply("standIn", {operands[0]}));
    return nullptr;
  }
  Value* result = name.consume_front("amdgcn.mfma.") ? rewriteMatrixProduct(ring, call, name)
                  : operands.empty() ? nullptr
                                     : rewriteMathematics(ring, name, operands, call.getType());
  if (result != nullptr)
    return result;

  auto isNumber = [](Type* type) { return type->isFPOrFPVectorTy() || type->isIntOrIntVectorTy(); };
  if ((!callee.isIntrinsic() || isOneOf(name, opaqueIntrinsics)) &&
      all_of(call.getFunctionType()->subtypes(), isNumber) && any_of(operands, isFloat))
    return ring.convert(ring.opaque(name, operands), call.getType());
  ring.noteNoRule(callee.getName());
  return nullptr;
}

//===--- HIP's 16-bit types -----------------------------------------------------------------===//

struct HeaderCall {
  /// Empty for a conversion to bf16.
  std::string operation;
  Type* format;
};

/// HIP's headers round to bf16, and test for NaNs, with integer operations. The arithmetic of
/// `__hip_bfloat16` goes through f32, a detour that the algebraic variant would notice.
std::optional<HeaderCall> asHeaderCall(const CallBase& call) {
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr || !call.getType()->isIntegerTy(16) || call.arg_empty())
    return std::nullopt;
  std::string signature = demangle(callee->getName());
  Type* brainHalf = Type::getBFloatTy(call.getContext());
  static const Regex rounding(
      "hip_bfloat16::((float|double)_2_bfloatraw|(truncate_)?float_to_bfloat16)\\(");
  if (rounding.match(signature) && isFloat(call.getArgOperand(0)))
    return HeaderCall{"", brainHalf};

  static const Regex arithmetic(
      "(^|::)__h(add|sub|mul|div|fma|neg|min|max|abs)\\((__half|__hip_bfloat16)[,)]");
  SmallVector<StringRef> parts;
  if (!arithmetic.match(signature, &parts) || !all_equal(call.getFunctionType()->subtypes()))
    return std::nullopt;
  return HeaderCall{withoutSynonym(parts[2]).str(),
                    parts[3] == "__half" ? Type::getHalfTy(call.getContext()) : brainHalf};
}

Value* rewriteHeaderFunction(RingBuilder& ring, CallBase& call) {
  std::optional<HeaderCall> header = asHeaderCall(call);
  if (!header || (ring.onlyRecords() && !isChoice(header->operation)))
    return nullptr;
  auto [operation, format] = *header;
  if (operation.empty())
    return ring.CreateBitCast(ring.convert(call.getArgOperand(0), format), call.getType());
  auto operands = map_to_vector(
      call.args(), [&](Value* bits) { return ring.CreateBitCast(bits, header->format); });
  return ring.CreateBitCast(rewriteMathematics(ring, operation, operands, format), call.getType());
}

//===--- Inline assembly --------------------------------------------------------------------===//

void checkAssembly(RingBuilder& ring, const InlineAsm& assembly) {
  static const Regex floatInstruction(
      "[a-z][a-z0-9_]*_(b?f16|f32|f64|[fb][pf][468]|f8f6f4|format)[a-z0-9_]*", Regex::IgnoreCase);
  SmallVector<StringRef> matches;
  if (floatInstruction.match(assembly.getAsmString(), &matches))
    ring.noteNoRule(matches.front() + " in inline assembly");
}

} // namespace

bool keepsItsArithmetic(const Function& function) {
  return isMathLibrary(function) ||
         (function.getName().starts_with("__ockl_") && !holdsFloat(function.getFunctionType()));
}

bool onlyMovesBits(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  StringRef name = call != nullptr ? builtinName(call->getCalledFunction()) : "";
  return onlyMoves(name) ||
         isOneOf(name, "amdgcn.ds.bpermute amdgcn.ds.permute amdgcn.ds.swizzle amdgcn.perm");
}

bool givesIntegerOfFloat(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr && call->getType()->isIntOrIntVectorTy() &&
         any_of(call->args(), isFloat) && !builtinName(call->getCalledFunction()).empty() &&
         !onlyMoves(builtinName(call->getCalledFunction()));
}

bool isReplacedHeaderCall(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  std::optional<HeaderCall> header = call != nullptr ? asHeaderCall(*call) : std::nullopt;
  return header && !isChoice(header->operation);
}

Value* rewriteCall(RingBuilder& ring, CallBase& call) {
  if (const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    checkAssembly(ring, *assembly);
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr)
    return nullptr;
  if (!callee->isIntrinsic() && !isMathLibrary(*callee))
    return rewriteHeaderFunction(ring, call);
  return holdsFloat(call.getFunctionType()) ? rewriteBuiltin(ring, call, *callee) : nullptr;
}

} // namespace ldsrace::passes::fpsan
