// The integer arithmetic that addresses, masks and branch conditions are made of.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace ldsrace::isa {

/// A function of two 32-bit values. A comparison gives 0 or 1.
enum class Operator : uint8_t {
  None,
  First,
  Add,
  Subtract,
  Multiply,
  MultiplyHigh,
  MultiplyU24,
  MultiplyI24,
  And,
  Or,
  Xor,
  AndNot,
  OrNot,
  Not,
  Absolute,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  KeepLowBits,
  BitMask,
  SetBit,
  ClearBit,
  CountBits,
  Min,
  Max,
  MinSigned,
  MaxSigned,
  Remainder, ///< No one instruction takes it.
  // A division is made of these.
  ToFloat,
  FromFloat,
  Reciprocal,
  MultiplyFloats,
  BitIsSet,
  BitIsClear,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  LessSigned,
  LessEqualSigned,
};

constexpr bool isComparison(Operator op) { return op >= Operator::BitIsSet; }

constexpr bool isUnary(Operator op) {
  using enum Operator;
  return op == First || op == Not || op == Absolute || op == ToFloat || op == FromFloat ||
         op == Reciprocal;
}

constexpr uint32_t apply(Operator op, uint32_t a, uint32_t b) {
  auto sign = [](uint32_t value) { return static_cast<int32_t>(value); };
  auto real = [](uint32_t value) { return std::bit_cast<float>(value); };
  switch (op) {
  case Operator::None:
  case Operator::First:
    return a;
  case Operator::Add:
    return a + b;
  case Operator::Subtract:
    return a - b;
  case Operator::Multiply:
    return a * b;
  case Operator::MultiplyHigh:
    return (uint64_t{a} * b) >> 32;
  case Operator::MultiplyU24:
    return (a & 0xffffff) * (b & 0xffffff);
  case Operator::MultiplyI24:
    return static_cast<uint32_t>(sign(a << 8) >> 8) * static_cast<uint32_t>(sign(b << 8) >> 8);
  case Operator::And:
    return a & b;
  case Operator::Or:
    return a | b;
  case Operator::Xor:
    return a ^ b;
  case Operator::AndNot:
    return a & ~b;
  case Operator::OrNot:
    return a | ~b;
  case Operator::Not:
    return ~a;
  case Operator::Absolute:
    return sign(a) < 0 ? 0 - a : a;
  case Operator::ShiftLeft:
    return a << (b & 31);
  case Operator::ShiftRight:
    return a >> (b & 31);
  case Operator::ShiftRightSigned:
    return sign(a) >> (b & 31);
  case Operator::KeepLowBits:
    return a & ((1U << (b & 31)) - 1);
  case Operator::BitMask:
    return ((1U << (a & 31)) - 1) << (b & 31);
  case Operator::SetBit:
    return a | 1U << (b & 31);
  case Operator::ClearBit:
    return a & ~(1U << (b & 31));
  case Operator::CountBits:
    return std::popcount(a & b);
  case Operator::Min:
    return std::min(a, b);
  case Operator::Max:
    return std::max(a, b);
  case Operator::MinSigned:
    return std::min(sign(a), sign(b));
  case Operator::MaxSigned:
    return std::max(sign(a), sign(b));
  case Operator::Remainder:
    return b == 0 ? a : a % b;
  case Operator::ToFloat:
    return std::bit_cast<uint32_t>(static_cast<float>(a));
  case Operator::FromFloat:
    return real(a) >= 0x1p32F ? UINT32_MAX : real(a) > 0 ? static_cast<uint32_t>(real(a)) : 0;
  case Operator::Reciprocal:
    return std::bit_cast<uint32_t>(1 / real(a));
  case Operator::MultiplyFloats:
    return std::bit_cast<uint32_t>(real(a) * real(b));
  case Operator::BitIsSet:
    return (a >> (b & 31)) & 1;
  case Operator::BitIsClear:
    return (~a >> (b & 31)) & 1;
  case Operator::Equal:
    return a == b;
  case Operator::NotEqual:
    return a != b;
  case Operator::Less:
    return a < b;
  case Operator::LessEqual:
    return a <= b;
  case Operator::LessSigned:
    return sign(a) < sign(b);
  case Operator::LessEqualSigned:
    return sign(a) <= sign(b);
  }
  return a;
}

/// How an instruction computes its destination from its sources a, b and c.
struct Formula {
  enum class Shape : uint8_t {
    Unknown,
    Plain,          ///< second(first(a, b), c), or first(a, b) without a second operator.
    Wide,           ///< first(a, b) on each half of a register pair.
    WideShift,      ///< first(a, b) on 64 bits, where it is a shift or BitMask.
    SaveExec,       ///< The destination takes EXEC, and EXEC takes first(a, EXEC).
    Select,         ///< SCC ? a : b, for one register or two.
    SelectLanes,    ///< In each lane, c ? b : a.
    Compare,        ///< SCC takes first(a, b).
    WideCompare,    ///< SCC takes second() of first(a, b) on each half.
    CompareLanes,   ///< The destination takes first(a, b), one bit for each active lane.
    AddWithCarry,   ///< In each lane, a + b and a carry.
    TruthTable,     ///< Each bit is looked up in `constant` by the bits of a, b and c.
    FirstLane,      ///< a in the first active lane.
    ReadLane,       ///< a in lane b.
    LanesBelowLow,  ///< b plus the bits of a that stand for lower lanes among lanes 0 to 31.
    LanesBelowHigh, ///< The same among lanes 32 to 63.
    SwapLanes,      ///< Two destinations trade the lanes that differ by `constant`.
    SetIndex,       ///< The low byte of M0 takes that of a.
    ProgramCounter, ///< The address of the next instruction.
  };
  /// What SCC takes, if the instruction writes it.
  enum class Flag : uint8_t { Unknown, NonZero, Carry, Borrow };
  /// Where the assembly syntax differs from a, b, c. Instruction::sources are already rearranged.
  enum class Syntax : uint8_t {
    Plain,
    Reversed,         ///< b comes before a.
    DestinationIsA,   ///< s_addk_i32, s_bitset1_b32
    DestinationIsB,   ///< s_cmov_b32
    ConstantIsB,      ///< s_lshl2_add_u32
    FieldIsPackedInB, ///< s_bfe_u32
    SccIsC,           ///< s_addc_u32
  };

  Shape shape = Shape::Unknown;
  Operator first = Operator::None;
  Operator second = Operator::None;
  Flag flag = Flag::Unknown;
  Syntax syntax = Syntax::Plain;
  uint8_t constant = 0;

  bool operator==(const Formula&) const = default;
};

/// `name` is LLVM's, without its encoding suffixes: `V_LSHL_ADD_U32`.
Formula formulaOf(llvm::StringRef name);

} // namespace ldsrace::isa
