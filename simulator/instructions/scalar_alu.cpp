// Scalar arithmetic: SOP1, SOP2, SOPC and SOPK (CDNA4 ISA, sections 12.1 to 12.4).
#include "simulator/exec/wave.h"
#include "simulator/instructions/elements.h"
#include "simulator/instructions/groups.h"

namespace ldsrace::sim {
namespace {

struct ScalarOperands {
  const Wave& wave;
  const MicroOp& op;

  template <class T>
  LDSRACE_INLINE T get(size_t index) const {
    if constexpr (std::is_same_v<T, Flag>)
      return {wave.scc()};
    else
      return wave.get<T>(op.scalars[index]);
  }
};

template <class Function>
void applyToScalars(Wave& wave, const MicroOp& op) {
  using Traits = FunctionTraits<Function>;
  const auto [value, flag] = Traits::call(ScalarOperands{wave, op});
  if constexpr (Traits::hasValue)
    wave.set(op.scalarResult, value);
  if constexpr (Traits::hasFlag)
    wave.setScc(flag);
}

/// Where the function's two arguments come from.
enum class Inputs {
  Sources,
  SourceAndDestination,
  /// SOPK: the 16-bit constant is extended as its parameter's type asks.
  ConstantAndDestination,
  DestinationAndConstant
};

struct ScalarOperation {
  Handler handler;
  Signature signature;
  Inputs inputs;

  void operator()(Translator& translator) const {
    MicroOp op{.scalarResult = static_cast<u16>(translator.field(22, 16))};
    const ScalarOperand destination{op.scalarResult};
    auto source = [&](unsigned index) {
      return index < signature.sourceCount
                 ? translator.scalarSource(translator.field(8 * index + 7, 8 * index),
                                           signature.sources[index])
                 : ScalarOperand{};
    };
    const u32 bits = translator.field(15, 0);
    const bool isSigned = signature.sources[0].kind == OperandType::Kind::Signed;
    const ScalarOperand constant = ScalarOperand::of(isSigned ? i64{static_cast<i16>(bits)} : bits);
    switch (inputs) {
    case Inputs::Sources:
      op.scalars = {source(0), source(1)};
      break;
    case Inputs::SourceAndDestination:
      op.scalars = {source(0), destination};
      break;
    case Inputs::ConstantAndDestination:
      op.scalars = {constant, destination};
      break;
    case Inputs::DestinationAndConstant:
      op.scalars = {destination, constant};
      break;
    }
    translator.emit(handler, op);
  }
};

template <class Function>
ScalarOperation scalarOp(Function, Inputs inputs = Inputs::Sources) {
  return {plain<applyToScalars<Function>>, FunctionTraits<Function>::signature, inputs};
}

/// Most logic sets SCC if its result is not zero.
template <class T>
Flagged<T> tested(T value) {
  return {value, value != 0};
}

Flagged<i32> addSigned(i32 a, i32 b) {
  Flagged<i32> sum{};
  sum.flag = __builtin_add_overflow(a, b, &sum.value);
  return sum;
}

Flagged<i32> subtractSigned(i32 a, i32 b) {
  Flagged<i32> difference{};
  difference.flag = __builtin_sub_overflow(a, b, &difference.value);
  return difference;
}

Flagged<u32> shiftAndAdd(u32 a, unsigned shift, u32 b) {
  const u64 sum = (u64{a} << shift) + b;
  return {static_cast<u32>(sum), sum > UINT32_MAX};
}

u32 magnitude(u32 value) { return static_cast<i32>(value) < 0 ? -value : value; }

/// Gives each group of `fromBits` bits a group of `toBits`, all set if any of the first is.
template <class T>
T regroup(T value, unsigned fromBits, unsigned toBits) {
  T result = 0;
  for (unsigned group = 0; group < bitsIn<T> / std::max(fromBits, toBits); ++group)
    if (extractBits(value, group * fromBits, fromBits) != 0)
      result |= llvm::maskTrailingOnes<T>(toBits) << group * toBits;
  return result;
}

template <class Function, bool savesOldValue>
void combineWithExec(Wave& wave, const MicroOp& op) {
  const LaneMask before = wave.exec();
  const LaneMask after = Function{}(wave.get<u64>(op.scalars[0]), before);
  wave.set(op.scalarResult, savesOldValue ? before : after);
  wave.set(scalar::exec, after);
  wave.setScc(after != 0);
}

template <bool savesOldValue = true, class Function>
ScalarOperation execOp(Function) {
  return {plain<combineWithExec<Function, savesOldValue>>,
          {.sources = {qwordType}, .sourceCount = 1},
          Inputs::Sources};
}

template <class Function>
void addLogic(InstructionTable& table, const std::string& name, Function function) {
  table.add(name + "_b32", scalarOp([](u32 a, u32 b) { return tested<u32>(Function{}(a, b)); }));
  table.add(name + "_b64", scalarOp([](u64 a, u64 b) { return tested<u64>(Function{}(a, b)); }));
  table.add(name + "_saveexec_b64", execOp(function));
}

/// M0 is added to the number of the source register, or of the destination.
template <class T, bool indexesSource>
void moveRelative(Wave& wave, const MicroOp& op) {
  const u64 id =
      u64{wave.scalars[scalar::m0]} + (indexesSource ? op.scalars[0].id : op.scalarResult);
  const bool inRange = id + Element<T>::type.rows() <= scalar::vcc;
  if (indexesSource)
    wave.set(op.scalarResult, wave.get<T>(inRange ? static_cast<u16>(id) : u16{0}));
  else if (inRange)
    wave.set(id, wave.get<T>(op.scalars[0]));
}

template <class T>
void addBitOperations(InstructionTable& table) {
  using Signed = std::make_signed_t<T>;
  constexpr u32 width = bitsIn<T>;
  const std::string b = "_b" + std::to_string(width);
  const Signature move{.sources = {Element<T>::type}, .sourceCount = 1};
  // clang-format off
  table.add("s_mov" + b, scalarOp([](T a) { return a; }));
  table.add("s_cmov" + b, scalarOp([](T a, T old, Flag scc) { return scc.value ? a : old; }, Inputs::SourceAndDestination));
  table.add("s_cselect" + b, scalarOp([](T a, T b, Flag scc) { return scc.value ? a : b; }));
  table.add("s_movrels" + b, ScalarOperation{plain<moveRelative<T, true>>, move, Inputs::Sources});
  table.add("s_movreld" + b, ScalarOperation{plain<moveRelative<T, false>>, move, Inputs::Sources});
  table.add("s_not" + b, scalarOp([](T a) { return tested<T>(~a); }));
  table.add("s_brev" + b, scalarOp([](T a) { return llvm::reverseBits(a); }));
  table.add("s_wqm" + b, scalarOp([](T a) { return tested(regroup(a, 4, 4)); }));
  table.add("s_quadmask" + b, scalarOp([](T a) { return tested(regroup(a, 4, 1)); }));
  table.add("s_lshl" + b, scalarOp([](T a, u32 b) { return tested<T>(a << b % width); }));
  table.add("s_lshr" + b, scalarOp([](T a, u32 b) { return tested<T>(a >> b % width); }));
  table.add("s_ashr" + suffixOf<Signed>(), scalarOp([](Signed a, u32 b) { return tested<Signed>(a >> b % width); }));
  table.add("s_bfm" + b, scalarOp([](u32 a, u32 b) { return ((T{1} << a % width) - 1) << b % width; }));
  table.add("s_bfe" + suffixOf<T>(), scalarOp([](T a, u32 b) { return tested(extractBits(a, b % width, b >> 16 & 0x7f)); }));
  table.add("s_bfe" + suffixOf<Signed>(), scalarOp([](Signed a, u32 b) { return tested(extractBits(a, b % width, b >> 16 & 0x7f)); }));
  table.add("s_bcnt0_i32" + b, scalarOp([](T a) { return tested(std::popcount<T>(~a)); }));
  table.add("s_bcnt1_i32" + b, scalarOp([](T a) { return tested(std::popcount(a)); }));
  table.add("s_ff0_i32" + b, scalarOp([](T a) { return lowestOne<T>(~a); }));
  table.add("s_ff1_i32" + b, scalarOp([](T a) { return lowestOne(a); }));
  table.add("s_flbit_i32" + b, scalarOp([](T a) { return leadingZeros(a); }));
  table.add("s_bitset0" + b, scalarOp([](u32 bit, T old) { return old & ~(T{1} << bit % width); }, Inputs::SourceAndDestination));
  table.add("s_bitset1" + b, scalarOp([](u32 bit, T old) { return old | T{1} << bit % width; }, Inputs::SourceAndDestination));
  table.add("s_bitcmp0" + b, scalarOp([](T a, u32 bit) { return (a >> bit % width & 1) == 0; }));
  table.add("s_bitcmp1" + b, scalarOp([](T a, u32 bit) { return (a >> bit % width & 1) != 0; }));
  // clang-format on
}

template <class T>
void addComparisons(InstructionTable& table) {
  auto add = [&](const char* relation, auto function) {
    table.add("s_cmp_" + (relation + suffixOf<T>()), scalarOp(function));
    table.add("s_cmpk_" + (relation + suffixOf<T>()),
              scalarOp(function, Inputs::DestinationAndConstant));
  };
  add("eq", [](T a, T b) { return a == b; });
  add("lg", [](T a, T b) { return a != b; });
  add("gt", [](T a, T b) { return a > b; });
  add("ge", [](T a, T b) { return a >= b; });
  add("lt", [](T a, T b) { return a < b; });
  add("le", [](T a, T b) { return a <= b; });
  // clang-format off
  table.add("s_min" + suffixOf<T>(), scalarOp([](T a, T b) { return Flagged<T>{std::min(a, b), a < b}; }));
  table.add("s_max" + suffixOf<T>(), scalarOp([](T a, T b) { return Flagged<T>{std::max(a, b), a >= b}; }));
  // clang-format on
}

} // namespace

void addScalarAlu(InstructionTable& table) {
  addBitOperations<u32>(table);
  addBitOperations<u64>(table);
  addComparisons<u32>(table);
  addComparisons<i32>(table);

  addLogic(table, "s_and", [](u64 a, u64 b) { return a & b; });
  addLogic(table, "s_or", [](u64 a, u64 b) { return a | b; });
  addLogic(table, "s_xor", [](u64 a, u64 b) { return a ^ b; });
  addLogic(table, "s_andn2", [](u64 a, u64 b) { return a & ~b; });
  addLogic(table, "s_orn2", [](u64 a, u64 b) { return a | ~b; });
  addLogic(table, "s_nand", [](u64 a, u64 b) { return ~(a & b); });
  addLogic(table, "s_nor", [](u64 a, u64 b) { return ~(a | b); });
  addLogic(table, "s_xnor", [](u64 a, u64 b) { return ~(a ^ b); });
  table.add("s_andn1_saveexec_b64", execOp([](u64 a, u64 exec) { return ~a & exec; }));
  table.add("s_orn1_saveexec_b64", execOp([](u64 a, u64 exec) { return ~a | exec; }));
  table.add("s_andn1_wrexec_b64", execOp<false>([](u64 a, u64 exec) { return ~a & exec; }));
  table.add("s_andn2_wrexec_b64", execOp<false>([](u64 a, u64 exec) { return a & ~exec; }));

  // clang-format off
  table.add("s_add_u32", scalarOp([](u32 a, u32 b) { return addWithCarry(a, b); }));
  table.add("s_sub_u32", scalarOp([](u32 a, u32 b) { return subtractWithBorrow(a, b); }));
  table.add("s_addc_u32", scalarOp([](u32 a, u32 b, Flag scc) { return addWithCarry(a, b, scc.value); }));
  table.add("s_subb_u32", scalarOp([](u32 a, u32 b, Flag scc) { return subtractWithBorrow(a, b, scc.value); }));
  table.add("s_add_i32", scalarOp([](i32 a, i32 b) { return addSigned(a, b); }));
  table.add("s_sub_i32", scalarOp([](i32 a, i32 b) { return subtractSigned(a, b); }));
  table.add("s_mul_i32", scalarOp([](u32 a, u32 b) { return a * b; }));
  table.add("s_mul_hi_u32", scalarOp([](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; }));
  table.add("s_mul_hi_i32", scalarOp([](i32 a, i32 b) -> i32 { return i64{a} * b >> 32; }));
  table.add("s_abs_i32", scalarOp([](u32 a) { return tested(magnitude(a)); }));
  table.add("s_absdiff_i32", scalarOp([](u32 a, u32 b) { return tested(magnitude(a - b)); }));
  table.add("s_lshl1_add_u32", scalarOp([](u32 a, u32 b) { return shiftAndAdd(a, 1, b); }));
  table.add("s_lshl2_add_u32", scalarOp([](u32 a, u32 b) { return shiftAndAdd(a, 2, b); }));
  table.add("s_lshl3_add_u32", scalarOp([](u32 a, u32 b) { return shiftAndAdd(a, 3, b); }));
  table.add("s_lshl4_add_u32", scalarOp([](u32 a, u32 b) { return shiftAndAdd(a, 4, b); }));
  table.add("s_pack_ll_b32_b16", scalarOp([](u32 a, u32 b) { return (a & 0xffff) | b << 16; }));
  table.add("s_pack_lh_b32_b16", scalarOp([](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff0000); }));
  table.add("s_pack_hh_b32_b16", scalarOp([](u32 a, u32 b) { return a >> 16 | (b & 0xffff0000); }));
  table.add("s_flbit_i32", scalarOp([](i32 a) { return leadingSignBits(a); }));
  table.add("s_flbit_i32_i64", scalarOp([](i64 a) { return leadingSignBits(a); }));
  table.add("s_sext_i32_i8", scalarOp([](i32 a) { return extractBits(a, 0, 8); }));
  table.add("s_sext_i32_i16", scalarOp([](i32 a) { return extractBits(a, 0, 16); }));
  table.add("s_bitreplicate_b64_b32", scalarOp([](u32 a) { return regroup<u64>(a, 1, 2); }));
  table.add("s_cmp_eq_u64", scalarOp([](u64 a, u64 b) { return a == b; }));
  table.add("s_cmp_lg_u64", scalarOp([](u64 a, u64 b) { return a != b; }));

  table.add("s_movk_i32", scalarOp([](i32 k) { return k; }, Inputs::ConstantAndDestination));
  table.add("s_cmovk_i32", scalarOp([](i32 k, i32 old, Flag scc) { return scc.value ? k : old; }, Inputs::ConstantAndDestination));
  table.add("s_addk_i32", scalarOp([](i32 k, i32 old) { return addSigned(old, k); }, Inputs::ConstantAndDestination));
  table.add("s_mulk_i32", scalarOp([](i32 k, u32 old) { return old * k; }, Inputs::ConstantAndDestination));
  // clang-format on
}

} // namespace ldsrace::sim
