// A plain description of one machine instruction: what the analyses need to know of it.
#pragma once

#include "isa/formula.h"
#include "isa/registers.h"

namespace ldsrace::isa {

enum class MemoryClass : uint8_t {
  None,
  Vector, ///< Buffer, global, scratch, loads to LDS and cache operations: vmcnt, in order.
  Flat,   ///< vmcnt and lgkmcnt, in no order.
  Ds,     ///< lgkmcnt, in order among themselves.
  Scalar, ///< Scalar memory, clocks and messages: lgkmcnt, in no order.
};

enum class Control : uint8_t {
  None,
  Wait,
  Barrier,
  Call,         ///< s_call_b64
  IndirectCall, ///< s_swappc_b64
  // The rest end a basic block.
  Branch,
  ConditionalBranch,
  IndirectJump, ///< s_setpc_b64: a return, a long branch or a tail call.
  End,          ///< s_endpgm, or the trap that aborts.
  SetVskip,
  IndexingOn, ///< s_set_gpr_idx_on
  IndexingChange,
  IndexingOff,
  Unsupported, ///< Fork, join and return from an exception.
};

/// When a conditional branch is taken.
enum class Condition : uint8_t { Other, Scc0, Scc1, VccZero, VccNonZero, ExecZero, ExecNonZero };

/// The fields of an s_waitcnt. The largest value of each waits for nothing.
struct WaitCounts {
  static constexpr uint8_t maxVm = 63;
  static constexpr uint8_t maxLgkm = 15;
  uint8_t vm = maxVm;
  uint8_t lgkm = maxLgkm;

  bool operator==(const WaitCounts&) const = default;
};

/// The LDS bytes that an instruction touches. For each offset, an active lane touches `bytes`
/// bytes at base + offset + laneStride * lane.
struct LdsAccess {
  enum class Kind : uint8_t {
    None, ///< Also permutes, swizzles and global wave sync.
    Read,
    Write,
    Atomic,
    AsyncLoad, ///< A load to LDS, which writes.
    Unknown,   ///< An opcode or an offset that is not understood.
  };
  enum class Base : uint8_t {
    Register,
    M0,
    FlatPointer, ///< A register pair, which is in LDS only if it is in the shared aperture.
  };

  /// Atomics of one group and type leave the same value in either order.
  enum class Group : uint8_t { None, Add, Min, Max, And, Or, Xor, Increment, Decrement };

  Kind kind = Kind::None;
  Group group = Group::None;
  Base base = Base::Register;
  uint8_t bytes = 0;
  uint8_t laneStride = 0;
  uint8_t offsetCount = 0;
  /// An atomic's. The first letters of a name such as U32 or BF16.
  std::array<char, 2> type{};
  RegisterRange address;
  std::array<RegisterRange, 2> data; ///< What a write or an atomic sends.
  std::array<int32_t, 2> offsets{};  ///< In bytes.
};

struct Operand {
  enum class Kind : uint8_t { Unknown, Register, Constant, SharedAperture, SharedLimit };
  Kind kind = Kind::Unknown;
  bool isNegative = false; ///< As a 64-bit constant, its high half is all ones.
  RegisterRange registers;
  uint32_t constant = 0;

  static Operand ofRegisters(RegisterRange range) { return {Kind::Register, false, range}; }
  static Operand ofConstant(uint32_t value) { return {Kind::Constant, false, {}, value}; }

  auto operator<=>(const Operand&) const = default;
};

/// A digest of an Instruction, by which a pass can skip most of them without reading them.
enum Trait : uint8_t {
  AccessesMemory = 1,
  TouchesLds = 2,
  Waits = 4,
  IsBarrier = 8,
  Calls = 16,
  WritesScalar = 32,
  EndsBlock = 64,
};

struct Instruction {
  MemoryClass memory = MemoryClass::None;
  Control control = Control::None;
  WaitCounts wait;
  bool isVector : 1 = false;    ///< VSKIP skips it.
  bool ignoresExec : 1 = false; ///< A vector instruction that works whatever EXEC holds.
  bool writesMemory : 1 = false;

  /// M0 picks its registers, so `reads` and `writes` hold all that it may touch.
  bool isIndexed : 1 = false;
  /// It is not even known which of its operands M0 picks.
  bool mayIndexAny : 1 = false;
  /// It may leave some bits of its destination alone, though it does not count as reading them.
  bool mayWritePart : 1 = false;
  /// From sources that are the same in all lanes, it may make a result that is not.
  bool tellsLanesApart : 1 = false;
  /// It writes the bits of the MODE register for VSKIP or register indexing, and may set them.
  bool writesIssueMode : 1 = false;
  bool maySetIssueMode : 1 = false;
  Condition condition : 3 = Condition::Other;
  /// Implicit operands included. All that a memory instruction writes arrives late. A load that
  /// keeps half of its destination does not count as reading it.
  RegisterList<3> writes;
  RegisterList<7> reads;

  Formula formula;
  RegisterRange destination;      ///< The first register operand that is written.
  std::array<Operand, 3> sources; ///< The a, b and c of the formula, or else in assembly order.
  /// From the end of a branch or an s_call_b64 to its target, in bytes. Zero if that is a label.
  int32_t branchOffset = 0;
  LdsAccess lds;

  [[nodiscard]] bool usesVmcnt() const {
    return memory == MemoryClass::Vector || memory == MemoryClass::Flat;
  }
  [[nodiscard]] bool usesLgkmcnt() const {
    return memory != MemoryClass::None && memory != MemoryClass::Vector;
  }
  [[nodiscard]] bool isCall() const {
    return control == Control::Call || control == Control::IndirectCall;
  }
  [[nodiscard]] bool mayKeepOldValue() const { return mayWritePart || isIndexed; }
  [[nodiscard]] bool endsBlock() const { return control >= Control::Branch; }
  [[nodiscard]] unsigned traits() const {
    auto when = [](bool holds, Trait trait) { return holds ? trait : 0; };
    return when(memory != MemoryClass::None, AccessesMemory) |
           when(lds.kind != LdsAccess::Kind::None, TouchesLds) |
           when(control == Control::Wait, Waits) | when(control == Control::Barrier, IsBarrier) |
           when(isCall(), Calls) | when(endsBlock(), EndsBlock) |
           when(writesIssueMode || !std::all_of(writes.begin(), writes.end(),
                                                [](auto range) { return range.isVector(); }),
                WritesScalar);
  }
};

} // namespace ldsrace::isa
