// An integer that was cast from a float surely holds its bits, and a test on it follows the real
// run. One that was loaded may, but mostly it is a size or an index, and recording each test of a
// loop's bound would fill the trace. Those tests are only hashed, so that the driver sees if they
// went other ways. So is any other use of either kind that is not known to be harmless.
#include "passes/fpsan/integer_decisions.h"

#include "passes/fpsan/calls.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

using namespace llvm;

namespace ldsrace::passes::fpsan {
namespace {

using Kind = Decision::Kind;

bool holdsInteger(const Type* type) {
  return type->isIntegerTy() ? !type->isIntegerTy(1) : any_of(type->subtypes(), holdsInteger);
}

/// The values that are computed from some sources, in registers and across calls.
class Flow {
public:
  Flow(ArrayRef<Function*> functions, function_ref<bool(const Value&)> isSource,
       bool onlyIntegers = true)
      : onlyIntegers(onlyIntegers) {
    for (Function* function : functions) {
      for (const Argument& argument : function->args())
        if (isSource(argument))
          add(&argument, Origin::Inside);
      for (const Instruction& instruction : instructions(*function))
        if (isSource(instruction))
          add(&instruction, Origin::Inside);
    }
    while (!pending.empty()) {
      const Value* value = pending.pop_back_val();
      for (const Use& use : value->uses())
        passOn(use, origins[value]);
    }
  }

  [[nodiscard]] bool reaches(const Value* value) const { return origins.contains(value); }
  [[nodiscard]] bool feeds(const Instruction& instruction) const {
    return any_of(instruction.operand_values(), [&](const Value* v) { return reaches(v); });
  }

private:
  /// What came from one caller does not return to the others.
  enum class Origin : uint8_t { Caller, Inside };

  void add(const Value* value, Origin origin) {
    if (onlyIntegers ? !holdsInteger(value->getType()) : llvm::isa<CmpInst>(value))
      return;
    if (auto [known, isNew] = origins.try_emplace(value, origin); isNew || known->second < origin) {
      known->second = origin;
      pending.push_back(value);
    }
  }

  void passOn(const Use& use, Origin origin) {
    const auto* user = cast<Instruction>(use.getUser());
    if (llvm::isa<ReturnInst>(user) && origin == Origin::Inside)
      for (const User* call : user->getFunction()->users())
        if (llvm::isa<CallBase>(call))
          add(call, origin);
    if (const auto* call = dyn_cast<CallBase>(user))
      if (const Function* callee = call->getCalledFunction();
          callee != nullptr && use.getOperandNo() < callee->arg_size())
        add(callee->getArg(use.getOperandNo()), Origin::Caller);
    if (!llvm::isa<LoadInst, StoreInst, GetElementPtrInst>(user))
      add(user, origin);
  }

  const bool onlyIntegers;
  DenseMap<const Value*, Origin> origins;
  SmallVector<const Value*> pending;
};

bool isKernelArgument(const Value& value) {
  const auto* argument = dyn_cast<Argument>(&value);
  return argument != nullptr &&
         argument->getParent()->getCallingConv() == CallingConv::AMDGPU_KERNEL;
}

/// Of an intrinsic or a function of the device library, whose code is not traced. Empty otherwise.
StringRef untracedCalleeOf(const Value& value) {
  const auto* call = dyn_cast<CallBase>(&value);
  const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && (callee->isIntrinsic() || keepsItsArithmetic(*callee))
             ? callee->getName()
             : "";
}

/// Not from the launch's own description.
bool isLoadOfData(const Value& value) {
  if (untracedCalleeOf(value).contains("buffer.load"))
    return true;
  const auto* load = dyn_cast<LoadInst>(&value);
  return load != nullptr &&
         !llvm::isa<IntrinsicInst>(getUnderlyingObject(load->getPointerOperand()));
}

/// Programs keep bf16 in integers of 16 bits.
bool isBitsOfFloat(const Value& value) {
  const auto* instruction = dyn_cast<Instruction>(&value);
  return (instruction != nullptr && isReplacedHeaderCall(*instruction)) ||
         (llvm::isa<BitCastInst>(value) && isFloat(cast<User>(value).getOperand(0))) ||
         ((isLoadOfData(value) || isKernelArgument(value)) &&
          value.getType()->isIntOrIntVectorTy(16));
}

/// Whether it keeps nothing from one round to the next, as when it waits for a flag. Then it does
/// not matter how often it runs.
bool onlyWaits(const Loop& loop) {
  auto works = [](const Instruction& instruction) {
    // HIP's headers wrap atomics and fences in functions.
    if (const auto* call = dyn_cast<CallBase>(&instruction);
        call != nullptr && untracedCalleeOf(instruction).empty())
      if (StringRef name = call->getCalledOperand()->getName();
          !name.contains("atomic") && !name.contains("threadfence"))
        return true;
    return llvm::isa<StoreInst>(instruction) || isFloat(&instruction) ||
           any_of(instruction.operand_values(), isFloat);
  };
  return loop.getHeader()->phis().empty() &&
         none_of(loop.blocks(), [&](const BasicBlock* block) { return any_of(*block, works); });
}

/// Whether each 16 bits of the operand that it masks are kept or replaced whole.
bool isMaskOfHalves(const APInt& mask) {
  for (unsigned shift = 0; shift < mask.getBitWidth(); shift += 16)
    if (mask.getBitWidth() < shift + 16 ||
        !is_contained<uint64_t>({0, 0xffff}, mask.extractBitsAsZExtValue(16, shift)))
      return false;
  return true;
}

/// Whether it leads only to tests and indices, which are traced themselves.
bool onlySteers(const Instruction& instruction, int depth = 4) {
  return depth != 0 && all_of(instruction.users(), [&](const User* user) {
           return llvm::isa<ICmpInst, GetElementPtrInst, SwitchInst>(user) ||
                  (llvm::isa<BinaryOperator, TruncInst, ZExtInst, SExtInst>(user) &&
                   !user->getType()->isIntOrIntVectorTy(1) &&
                   onlySteers(*cast<Instruction>(user), depth - 1));
         });
}

bool isHarmlessCall(const CallBase& call) {
  StringRef name = untracedCalleeOf(call);
  // The flows enter the other callees.
  if (name.empty() && !call.isInlineAsm())
    return true;
  // The first two take floats as integers, and the others return addresses.
  return call.getType()->isVoidTy() || onlyMovesBits(call) ||
         any_of(std::array{"mfma", "fdot2", "__ockl_printf", "__ockl_fprintf", "__ockl_dm_"},
                [&](const char* part) { return name.contains(part); });
}

/// Whether it only carries floats along, whole or in halves, and so makes no choice by their bits.
bool isHarmless(Instruction& instruction) {
  using namespace PatternMatch;
  switch (instruction.getOpcode()) {
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    return computeKnownBits(instruction.getOperand(1), instruction.getDataLayout())
               .countMinTrailingZeros() >= 4;
  case Instruction::And:
  case Instruction::Or:
    return all_of(instruction.operand_values(), [](Value* operand) {
      const APInt* mask = nullptr;
      return !llvm::isa<Constant>(operand) ||
             (match(operand, m_APInt(mask)) && isMaskOfHalves(*mask));
    });
  case Instruction::Trunc:
    return instruction.getType()->getScalarSizeInBits() % 16 == 0;
  case Instruction::Call:
    return isHarmlessCall(cast<CallBase>(instruction));
  default:
    return is_contained<unsigned>(
        {Instruction::Add, Instruction::Sub, Instruction::Mul, Instruction::Xor, Instruction::ZExt,
         Instruction::SExt, Instruction::BitCast, Instruction::Freeze, Instruction::PHI,
         Instruction::Select, Instruction::InsertElement, Instruction::ShuffleVector,
         Instruction::ExtractValue, Instruction::InsertValue, Instruction::Store, Instruction::Ret,
         Instruction::AtomicRMW, Instruction::AtomicCmpXchg, Instruction::IntToPtr},
        instruction.getOpcode());
  }
}

bool isIntegerExtreme(const AtomicRMWInst& atomic) {
  return is_contained(
      {AtomicRMWInst::Min, AtomicRMWInst::Max, AtomicRMWInst::UMin, AtomicRMWInst::UMax},
      atomic.getOperation());
}

/// Whether it keeps no more than what would be a float's sign and exponent.
bool takesSignOrExponent(Instruction& instruction) {
  using namespace PatternMatch;
  const APInt* constant = nullptr;
  if (instruction.getType()->getScalarSizeInBits() > 64)
    return false;
  if (match(&instruction, m_Shr(m_Value(), m_APInt(constant))))
    return is_contained<uint64_t>({15, 23, 31, 52, 63}, constant->getZExtValue());
  return match(&instruction, m_c_And(m_Value(), m_APInt(constant))) &&
         is_contained<uint64_t>({0x8000, 0x7c00, 0x7f80, 0x80000000, 0x7f800000, 0xff800000,
                                 uint64_t{1} << 63, uint64_t{0x7ff} << 52},
                                constant->getZExtValue());
}

class DecisionTracer {
public:
  DecisionTracer(RingBuilder& ring, ArrayRef<Function*> functions)
      : ring(ring), bits(functions, isBitsOfFloat),
        loaded(functions,
               [](const Value& value) {
                 return isLoadOfData(value) || llvm::isa<AtomicRMWInst, AtomicCmpXchgInst>(value);
               }),
        swapped(
            functions, [](const Value& value) { return llvm::isa<AtomicCmpXchgInst>(value); },
            /*onlyIntegers=*/false) {}

  /// Nothing is changed until all functions have been seen, since the flows know only the old code.
  void plan(Function& function, const DenseSet<const Value*>& real) {
    if (function.getCallingConv() == CallingConv::AMDGPU_KERNEL)
      steps.emplace_back([this, &function] { hashLaunch(function); });
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    for (BasicBlock& block : function) {
      const Loop* loop = loops.getLoopFor(&block);
      bool isWaiting = loop != nullptr && onlyWaits(*loop);
      for (Instruction& instruction : block)
        if (!real.contains(&instruction))
          plan(instruction, isWaiting);
    }
  }

  void apply() {
    for (const auto& step : steps)
      step();
    for (auto [function, hash] : hashes)
      for (BasicBlock& block : *function)
        if (llvm::isa<ReturnInst>(block.getTerminator())) {
          CallInst* last = block.getTerminatingMustTailCall();
          ring.SetInsertPoint(last != nullptr ? last : block.getTerminator());
          ring.addToPath(ring.CreateLoad(ring.getInt64Ty(), hash));
        }
  }

  DenseSet<const Value*> retries;

private:
  void plan(Instruction& instruction, bool isWaiting) {
    using namespace PatternMatch;
    auto later = [&](auto step) { steps.emplace_back([=, &instruction] { step(instruction); }); };
    bool isOfBits = bits.feeds(instruction), isOfLoad = !isWaiting && loaded.feeds(instruction);
    if (auto* test = dyn_cast<CmpInst>(&instruction);
        test != nullptr && isEqualityTest(*test) && swapped.feeds(*test)) {
      retries.insert(test);
    } else if (llvm::isa<FPToSIInst, FPToUIInst>(instruction) || givesIntegerOfFloat(instruction)) {
      later([this](Instruction& i) { followResult(i, Kind::Value); });
    } else if (llvm::isa<ICmpInst, MinMaxIntrinsic>(instruction) && (isOfBits || isOfLoad)) {
      later([this, isOfBits](Instruction& i) { isOfBits ? followTest(i) : hashResult(i); });
    } else if (((isOfBits || isOfLoad) && takesSignOrExponent(instruction)) ||
               (isOfBits && match(&instruction, m_And(m_Value(), m_One())))) {
      // Rounding to even looks at the last bit.
      later([this](Instruction& i) { followResult(i, Kind::Bits); });
    } else if (isOfBits && match(&instruction, m_And(m_Value(), m_MaxSignedValue()))) {
      later([this](Instruction& i) { followMagnitude(i); });
    } else if (auto* atomic = dyn_cast<AtomicRMWInst>(&instruction);
               atomic != nullptr && isIntegerExtreme(*atomic) && (isOfBits || isOfLoad)) {
      later([this, isOfBits](Instruction& i) {
        isOfBits ? followAtomic(cast<AtomicRMWInst>(i)) : hash(i, i.getOperand(1));
      });
    } else if (llvm::isa<GetElementPtrInst, SwitchInst, ExtractElementInst>(instruction)) {
      for (Use& index :
           drop_begin(instruction.operands(), llvm::isa<SwitchInst>(instruction) ? 0 : 1))
        if (bits.reaches(index))
          later([this, &index](Instruction& i) { followOperand(i, index); });
        else if (isOfLoad && loaded.reaches(index))
          later([this, &index](Instruction& i) { hash(i, index); });
    } else if ((isOfBits || isOfLoad) && !isHarmless(instruction) &&
               !(holdsInteger(instruction.getType()) && onlySteers(instruction))) {
      if (instruction.getType()->isIntOrIntVectorTy())
        return later([this](Instruction& i) { hashResult(i); });
      for (Use& operand : instruction.operands())
        if (operand->getType()->isIntOrIntVectorTy())
          later([this, &operand](Instruction& i) { hash(i, operand); });
    }
  }

  void moveBehind(Instruction& instruction) {
    ring.SetInsertPoint(instruction.getNextNode());
    ring.SetCurrentDebugLocation(instruction.getDebugLoc());
  }

  /// `make` may use the instruction.
  void replaceUses(Instruction& instruction, function_ref<Value*()> make) {
    auto uses = to_vector(make_pointer_range(instruction.uses()));
    moveBehind(instruction);
    Value* replacement = make();
    for (Use* use : uses)
      use->set(replacement);
  }

  void followResult(Instruction& instruction, Kind kind) {
    replaceUses(instruction, [&] {
      auto* call = dyn_cast<CallBase>(&instruction);
      SmallVector<Value*> operands(call != nullptr ? call->args() : instruction.operands());
      auto* test = dyn_cast<CmpInst>(&instruction);
      operands.push_back(
          ring.getInt32(test != nullptr ? test->getPredicate() : instruction.getOpcode()));
      return ring.decideValue(kind, &instruction, operands);
    });
  }

  Value* followedExtreme(CmpInst::Predicate predicate, Value* a, Value* b) {
    return ring.CreateSelect(ring.decideValue(Kind::Value, ring.CreateICmp(predicate, a, b),
                                              {a, b, ring.getInt32(predicate)}),
                             a, b);
  }

  void followTest(Instruction& test) {
    auto* extreme = dyn_cast<MinMaxIntrinsic>(&test);
    if (extreme == nullptr)
      return followResult(test, Kind::Value);
    replaceUses(test, [&] {
      return followedExtreme(extreme->getPredicate(), extreme->getLHS(), extreme->getRHS());
    });
  }

  /// As `fabs` does, it flips the sign if the real one is negative.
  void followMagnitude(Instruction& mask) {
    replaceUses(mask, [&] {
      Value* x = mask.getOperand(0);
      return ring.CreateXor(x, ring.decideValue(Kind::Bits, ring.CreateXor(x, &mask), {x}));
    });
  }

  void followAtomic(AtomicRMWInst& atomic) {
    AtomicRMWInst::BinOp operation = atomic.getOperation();
    auto predicate = operation == AtomicRMWInst::Max    ? CmpInst::ICMP_SGE
                     : operation == AtomicRMWInst::Min  ? CmpInst::ICMP_SLE
                     : operation == AtomicRMWInst::UMax ? CmpInst::ICMP_UGE
                                                        : CmpInst::ICMP_ULE;
    ring.SetInsertPoint(&atomic);
    atomic.replaceAllUsesWith(ring.swapLoop(atomic, [&](Value* old) {
      return followedExtreme(predicate, old, atomic.getValOperand());
    }));
    atomic.eraseFromParent();
  }

  void followOperand(Instruction& user, Use& operand) {
    ring.SetInsertPoint(&user);
    operand.set(ring.decideValue(Kind::Bits, operand, {operand}));
  }

  void hashResult(Instruction& instruction) { hash(*instruction.getNextNode(), &instruction); }

  void hashLaunch(Function& kernel) {
    hash(*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), ring.getInt64(1));
  }

  void hash(Instruction& before, Value* value) {
    AllocaInst*& slot = hashes[before.getFunction()];
    if (slot == nullptr) {
      BasicBlock& entry = before.getFunction()->getEntryBlock();
      IRBuilder<> atEntry(&entry, entry.begin());
      slot = atEntry.CreateAlloca(ring.getInt64Ty());
      atEntry.CreateStore(ring.getInt64(hashes.size()), slot);
    }
    ring.SetInsertPoint(&before);
    ring.CreateStore(ring.hashed(ring.CreateLoad(ring.getInt64Ty(), slot), value), slot);
  }

  RingBuilder& ring;
  const Flow bits, loaded, swapped;
  std::vector<std::function<void()>> steps;
  MapVector<Function*, AllocaInst*> hashes;
};

} // namespace

DenseSet<const Value*> traceIntegerDecisions(RingBuilder& ring, ArrayRef<Function*> functions,
                                             const DenseSet<const Value*>& real) {
  DecisionTracer tracer(ring, functions);
  for (Function* function : functions)
    tracer.plan(*function, real);
  tracer.apply();
  return std::move(tracer.retries);
}

} // namespace ldsrace::passes::fpsan
