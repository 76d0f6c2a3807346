// The registers of a whole workgroup, and the instructions that compute addresses and masks.
#pragma once

#include "waitcheck/thread_values.h"

namespace ldsrace::waitcheck {

class ThreadMachine {
public:
  ThreadMachine(ThreadValues& values, bool allowsForPartialWaves, bool mayTestAbsentLanes)
      : values(values), allowsForPartialWaves(allowsForPartialWaves),
        mayTestAbsentLanes(mayTestAbsentLanes) {}

  /// Unless it keeps the inactive lanes, the result is written to them too.
  void execute(const isa::Instruction& instruction, bool keepsInactiveLanes);

  /// 1 in the threads that EXEC enables.
  ThreadValue activity() { return values.laneBit(read(isa::reg::exec), read(isa::reg::exec + 1)); }
  /// Whether something that the instruction reads is in doubt, and only through the joining of
  /// paths.
  [[nodiscard]] bool readsBlurred(const isa::Instruction& instruction) const;
  /// Whether a register holds the high half of a FLAT pointer into LDS, but for null pointers.
  [[nodiscard]] bool isInApertureOrNull(unsigned number) const;
  /// The waves that take a branch, if that is known.
  std::optional<WaveSet> wavesTaking(isa::Condition condition);

  // For evaluate().
  static ThreadValue unknown() { return {}; }
  static ThreadValue constant(uint32_t value) { return ThreadValue::constant(value); }
  /// Only its identity matters.
  static ThreadValue sharedAperture() { return constant(0x5ad00000); }
  [[nodiscard]] ThreadValue read(unsigned number) const { return registers[number]; }
  void write(unsigned number, ThreadValue value) { registers[number] = value; }
  ThreadValue apply(isa::Operator op, ThreadValue a, ThreadValue b) {
    return values.apply(op, a, b);
  }
  ThreadValue select(ThreadValue condition, ThreadValue ifSet, ThreadValue ifClear) {
    return values.select(condition, ifSet, ifClear);
  }

private:
  std::optional<ThreadValue> evaluateAcrossLanes(const isa::Instruction& instruction);
  ThreadValue lookUpTruthTable(const isa::Instruction& instruction);
  bool addsToAperture(const isa::Instruction& instruction);
  /// Whether the mask in a pair is known to be empty or not, however many lanes there may be.
  bool canTestMask(ThreadValue low, ThreadValue high);
  bool canTestMasksOf(const isa::Instruction& instruction);
  void compareLanes(const isa::Instruction& instruction);
  void swapLanes(const isa::Instruction& instruction);

  ThreadValues& values;
  bool allowsForPartialWaves;
  bool mayTestAbsentLanes; ///< As in Routine.
  std::array<ThreadValue, isa::reg::count> registers;
};

} // namespace ldsrace::waitcheck
