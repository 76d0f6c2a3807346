// Which registers of two waves are equal, as they run different code. Values get names, and the
// same operation on the same names gives the same name, in whichever wave and whenever it comes.
// So two waves take the same way at two branches only where they are proven to test the same.
#pragma once

#include "waitcheck/code.h"
#include "waitcheck/register_set.h"

#include <llvm/ADT/SmallVector.h>

namespace ldsrace::waitcheck {

class WavePair {
public:
  struct Value {
    uint32_t number = 0; ///< A name, or the constant.
    bool isConstant = false;
    bool isNegated = false; ///< Of a comparison's result.

    auto operator<=>(const Value&) const = default;
  };

  Value freshValue() { return {nextName++}; }
  void write(unsigned wave, unsigned number, Value value);

  /// `inputs` is as from Origins::inputsOf.
  void execute(unsigned wave, const Step& step, const RegisterSet& inputs);
  void forgetWrites(unsigned wave, const isa::Instruction& instruction);
  /// Returns false if the step, which ends a block, cannot lead to the successor of that index.
  bool assumeWay(unsigned wave, const Step& step, const RegisterSet& inputs, unsigned index);
  /// Other waves may then have changed what was loaded.
  void passBarrier();

  void keepOnly(unsigned wave, const RegisterSet& live);
  /// Forgets what can no longer be of use, and renames the rest, so that equal knowledge compares
  /// equal. There is only so much that a pair can then know.
  void tidy();
  [[nodiscard]] bool wavesAgree() const { return registers[0] == registers[1]; }

  bool operator==(const WavePair&) const = default;
  [[nodiscard]] llvm::hash_code hash() const;

private:
  using Values = llvm::SmallVector<Value, 3>;

  /// Equal ones give equal results from equal operands. The empty one tests for not being zero.
  struct Operation {
    isa::Formula formula;
    bool isVector = false;
    unsigned position = 0; ///< Among the registers that are written.
    /// In place of a formula. Instructions with one encoding share their description.
    const isa::Instruction* instruction = nullptr;
    uint64_t address = 0; ///< Only if that matters too.

    bool operator==(const Operation&) const = default;
  };

  /// An operation that has been seen.
  struct Known {
    Operation operation;
    Values operands;
    Value result;
    uint8_t wave = 0;
    bool isLoad = false;

    bool operator==(const Known&) const = default;
  };

  static Operation verbatim(const Step& step);
  Value read(unsigned wave, unsigned number, const RegisterSet& inputs);
  Values operandsOf(unsigned wave, const isa::Instruction& instruction, const RegisterSet& inputs);
  Value resultOf(Known wanted);

  /// For each wave, in order of the register's number.
  std::array<llvm::SmallVector<std::pair<unsigned, Value>, 6>, 2> registers;
  llvm::SmallVector<Known, 2> known; ///< The oldest first.
  uint32_t nextName = 0;
};

} // namespace ldsrace::waitcheck
