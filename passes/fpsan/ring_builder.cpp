#include "passes/fpsan/ring_builder.h"

#include "passes/address_spaces.h"
#include "passes/embedded.h"
#include "passes/source_info.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace ldsrace::passes::fpsan {
namespace {

StringRef formatName(const Type* type) {
  type = type->getScalarType();
  return type->isHalfTy() ? "F16" : type->isBFloatTy() ? "Bf16" : type->isFloatTy() ? "F32" : "F64";
}

StringRef ringName(Mode mode) {
  switch (mode) {
  case Mode::FpsanAlgebraic:
    return "Algebraic";
  case Mode::FpsanSquare:
    return "Square";
  case Mode::FpsanSmallSquare:
    return "SmallSquare";
  case Mode::FpsanCyclic:
    return "Cyclic";
  case Mode::FpsanRecord:
    return "Real";
  default:
    return "Scrambled";
  }
}

} // namespace

RingBuilder::RingBuilder(Module& module, Mode mode)
    : IRBuilder(module.getContext()), module(module), mode(mode),
      runtime(loadFpsanRuntime(module)) {
  // So that it is built for, and can be inlined into, whatever the user's code is built for.
  for (Function& function : *runtime)
    for (const char* attribute : {"target-cpu", "target-features"})
      function.removeFnAttr(attribute);
}

void RingBuilder::finish() {
  variableForDriver(ldsrace::fpsan::markerSymbol);
  linkPrivately(module, std::move(runtime));
}

Value* RingBuilder::call(const Twine& name, ArrayRef<Value*> arguments) {
  const Function* definition = runtime->getFunction(name.str());
  FunctionCallee callee =
      module.getOrInsertFunction(definition->getName(), definition->getFunctionType());
  SmallVector<Value*> words;
  for (auto [argument, type] : zip_equal(arguments, callee.getFunctionType()->params())) {
    if (type->isPointerTy()) {
      words.push_back(CreateAddrSpaceCast(argument, type));
      continue;
    }
    // Arithmetic on an undefined value is harmless, and must stay so.
    Type* bits = getIntNTy(argument->getType()->getPrimitiveSizeInBits());
    words.push_back(CreateZExt(CreateBitCast(CreateFreeze(argument), bits), type));
  }
  return CreateCall(callee, words);
}

void RingBuilder::noteFeaturesOf(StringRef operation, Type* format) {
  auto isAny = [&](std::initializer_list<StringRef> names) {
    return is_contained(names, operation);
  };
  if (isAny({"compare", "minimum", "maximum", "sign", "standIn", "digest"}))
    return note(Feature::Choice);
  if (operation == "sqrt")
    note(Feature::Root);
  if (operation == "reciprocal")
    note(Feature::Quotient);
  if (operation == "exp2")
    note(Feature::Exponential);
  if (isAny({"sin", "cos"}))
    note(Feature::Rotation);
  StringRef result = operation.consume_front("to") ? operation : formatName(format);
  if (result == "F16" || result == "Bf16")
    note(result == "F16" ? Feature::Half : Feature::BrainHalf);
}

Value* RingBuilder::callRuntime(Type* format, const Twine& name, ArrayRef<Value*> operands) {
  std::string prefix = ("__ldsrace_" + ringName(mode) + "_" + formatName(format) + "_").str();
  std::string operation = name.str();
  SmallVector<Value*> arguments(operands);
  noteFeaturesOf(operation, format);
  if (operation == "reciprocal" && runtime->getFunction(prefix + "isZeroDivisor") != nullptr)
    call("__ldsrace_note", {variableOf(Feature::ZeroDivisor),
                            CreateIsNotNull(call(prefix + "isZeroDivisor", arguments))});
  if (operation == "minimum" || operation == "maximum")
    arguments.append({trace(), getInt32(++sites)});
  if (mode == Mode::FpsanCyclic) {
    if (operation == "exp2" || operation == "sin" || operation == "cos")
      arguments[0] = call(prefix + "keyed", {arguments[0], trace()});
    else if (operation == "reciprocal")
      arguments[0] = call(prefix + "divisor", arguments);
    else if (operation.starts_with("to") && format->is16bitFPTy())
      arguments[0] = call(prefix + "narrow", {arguments[0], trace()});
    else if (operation == "toF16" || operation == "toBf16")
      arguments[0] = call(prefix + "wide", {arguments[0], trace()});
  }
  return call(prefix + operation, arguments);
}

Value* RingBuilder::apply(const Twine& operation, ArrayRef<Value*> operands, Type* resultElement) {
  Type* type = operands.front()->getType();
  if (resultElement == nullptr)
    resultElement = type->getScalarType();
  auto* vector = dyn_cast<FixedVectorType>(type);
  if (vector == nullptr)
    return CreateBitCast(CreateTrunc(callRuntime(type, operation, operands),
                                     getIntNTy(resultElement->getPrimitiveSizeInBits())),
                         resultElement);
  Value* result = PoisonValue::get(type->getWithNewType(resultElement));
  for (unsigned index = 0; index < vector->getNumElements(); ++index) {
    auto elements = map_to_vector(operands, [&](Value* operand) {
      return operand->getType()->isVectorTy() ? CreateExtractElement(operand, index) : operand;
    });
    result = CreateInsertElement(result, apply(operation, elements, resultElement), index);
  }
  return result;
}

/// A real conversion would turn most elements into 0 or a limit, and so hide their differences.
Value* RingBuilder::toInteger(Value* value, Type* type, bool isSigned) {
  note(Feature::Threshold);
  value = convert(value, value->getType()->getWithNewType(getDoubleTy()));
  Value* integer = CreateIntrinsic(isSigned ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
                                   {type, value->getType()}, {value});
  Value* back =
      CreateCast(isSigned ? Instruction::SIToFP : Instruction::UIToFP, integer, value->getType());
  return CreateSelect(CreateFCmpOEQ(back, value), integer,
                      CreateZExtOrTrunc(apply("digest", {value}, getInt64Ty()), type));
}

Value* RingBuilder::convert(Value* value, Type* type, bool isSigned) {
  if (!type->isFPOrFPVectorTy())
    return toInteger(value, type, isSigned);
  if (!isFloat(value))
    value =
        CreateCast(isSigned ? Instruction::SIToFP : Instruction::UIToFP, value,
                   type->getScalarSizeInBits() < 32 ? type->getWithNewType(getFloatTy()) : type);
  return value->getType() == type ? value
                                  : apply("to" + formatName(type), {value}, type->getScalarType());
}

Value* RingBuilder::quotient(Value* a, Value* b) {
  return apply("multiply", {a, apply("reciprocal", {b})});
}

Value* RingBuilder::opaque(StringRef name, ArrayRef<Value*> operands) {
  Type* type = (*find_if(operands, isFloat))->getType();
  Value* result = nullptr;
  for (Value* operand : operands) {
    if (auto* vector = dyn_cast<VectorType>(type); vector && !operand->getType()->isVectorTy())
      operand = CreateVectorSplat(vector->getElementCount(), operand);
    operand = convert(operand, type);
    result = apply("opaque", {result != nullptr ? apply("add", {result, operand}) : operand,
                              getInt64(xxh3_64bits(arrayRefFromStringRef(name)))});
  }
  return result;
}

Value* RingBuilder::swapLoop(AtomicRMWInst& atomic, function_ref<Value*(Value*)> update) {
  Type* bits = getIntNTy(atomic.getType()->getPrimitiveSizeInBits());
  LoadInst* first = CreateAlignedLoad(bits, atomic.getPointerOperand(), atomic.getAlign());
  first->setAtomic(AtomicOrdering::Monotonic, atomic.getSyncScopeID());

  BasicBlock* before = atomic.getParent();
  BasicBlock* after = before->splitBasicBlock(&atomic);
  auto* loop = BasicBlock::Create(getContext(), "", before->getParent(), after);
  before->getTerminator()->setSuccessor(0, loop);
  SetInsertPoint(loop);
  PHINode* expected = CreatePHI(bits, 2);
  Value* old = CreateBitCast(expected, atomic.getType());
  Value* swap = CreateAtomicCmpXchg(
      atomic.getPointerOperand(), expected, CreateBitCast(update(old), bits), atomic.getAlign(),
      atomic.getOrdering(), AtomicCmpXchgInst::getStrongestFailureOrdering(atomic.getOrdering()),
      atomic.getSyncScopeID());
  expected->addIncoming(first, before);
  expected->addIncoming(CreateExtractValue(swap, 0), loop);
  CreateCondBr(CreateExtractValue(swap, 1), after, loop);
  return old;
}

//===--- Decisions --------------------------------------------------------------------------===//

Value* RingBuilder::trace() {
  LoadInst* address = CreateLoad(
      getPtrTy(GlobalSpace), variableForDriver(ldsrace::fpsan::traceSymbol, getPtrTy(GlobalSpace)));
  address->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(getContext(), {}));
  return address;
}

Value* RingBuilder::decideRelation(Value* a, Value* b, Decision::Kind kind) {
  return apply("compare", {a, b, trace(), getInt32(++sites), getInt32(static_cast<int>(kind))},
               getInt32Ty());
}

Value* RingBuilder::ownRelation(Value* a, Value* b) {
  return apply("compare", {a, b, ConstantPointerNull::get(getPtrTy()), getInt32(0), getInt32(0)},
               getInt32Ty());
}

Value* RingBuilder::decideSign(Value* x) {
  return apply("sign", {x, trace(), getInt32(++sites)},
               getIntNTy(x->getType()->getScalarSizeInBits()));
}

Value* RingBuilder::decideValue(Decision::Kind kind, Value* own, ArrayRef<Value*> operands) {
  note(Feature::Choice);
  Value* question = getInt64(0);
  for (Value* operand : operands)
    question =
        hashed(question, isFloat(operand) ? apply("digest", {operand}, getInt64Ty()) : operand);

  // Word by word.
  unsigned size = own->getType()->getPrimitiveSizeInBits();
  Type* whole = getIntNTy(size);
  Value *bits = CreateBitCast(CreateFreeze(own), whole), *result = Constant::getNullValue(whole);
  for (unsigned shift = 0; shift < size; shift += 32) {
    Value* word =
        call("__ldsrace_decide", {CreateZExtOrTrunc(CreateLShr(bits, shift), getInt32Ty()),
                                  CreateAdd(question, getInt64(shift)), trace(), getInt32(++sites),
                                  getInt32(static_cast<int>(kind))});
    result = CreateOr(CreateShl(CreateZExtOrTrunc(word, whole), shift), result);
  }
  return CreateBitCast(result, own->getType());
}

Value* RingBuilder::hashed(Value* hash, Value* value) {
  constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
  unsigned size = value->getType()->getPrimitiveSizeInBits();
  for (unsigned shift = 0; shift < size; shift += 64) {
    Value* part = CreateLShr(CreateBitCast(CreateFreeze(value), getIntNTy(size)), shift);
    hash = CreateMul(CreateAdd(hash, CreateZExtOrTrunc(part, getInt64Ty())), getInt64(multiplier));
  }
  return hash;
}

void RingBuilder::addToPath(Value* hash) { call("__ldsrace_addToPath", {trace(), hash}); }

//===--- Notes ------------------------------------------------------------------------------===//

GlobalVariable* RingBuilder::variableOf(Feature feature) {
  return variableForDriver(ldsrace::fpsan::featurePrefix +
                           std::string(1, static_cast<char>(feature)));
}

void RingBuilder::note(Feature feature) {
  if (notes.insert({GetInsertBlock(), static_cast<char>(feature)}).second)
    CreateStore(getInt32(1), variableOf(feature));
}

void RingBuilder::noteNoRule(const Twine& what, Value* condition) {
  std::string symbol = (ldsrace::fpsan::noRulePrefix + what).str();
  if (const DILocation* location = getCurrentDebugLocation().get())
    symbol += (" at " + location->getFilename() + ":" + Twine(location->getLine())).str();
  else
    symbol += " in " + nameOf(*GetInsertBlock()->getParent());
  call("__ldsrace_note", {variableForDriver(symbol), condition ? condition : getInt32(1)});
}

GlobalVariable* RingBuilder::variableForDriver(const std::string& symbol, Type* type) {
  if (GlobalVariable* known = module.getNamedGlobal(symbol))
    return known;
  if (type == nullptr)
    type = getInt32Ty();
  auto* variable = new GlobalVariable(
      module, type, false, GlobalValue::WeakAnyLinkage, Constant::getNullValue(type), symbol,
      nullptr, GlobalValue::NotThreadLocal, GlobalSpace, /*isExternallyInitialized=*/true);
  variable->setVisibility(GlobalValue::ProtectedVisibility);
  appendToCompilerUsed(module, {variable});
  return variable;
}

} // namespace ldsrace::passes::fpsan
