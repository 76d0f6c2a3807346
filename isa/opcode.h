// What an opcode's name says about it. LLVM's opcode numbers and target flags are private to it
// and change with each release; the names follow the ISA manual and do not.
#pragma once

#include "isa/instruction.h"

namespace ldsrace::isa {

struct Opcode {
  /// Complete but for what depends on the operands.
  Instruction prototype;
  /// The bytes that one unit of a DS offset stands for.
  uint16_t offsetScale = 1;
  bool isTrap = false;
  bool setsHardwareRegister = false;
  bool keepsHalfOfDestination = false;
  bool returnsHalfOfData = false;
  /// Packed 32-bit arithmetic, whose modifiers pick one register of a pair or both.
  bool selectsHalves = false;
  bool isSignedShortConstant = false;
  bool isUnsignedShortConstant = false;
  bool writesIndexedSource = false;
};

/// `name` is LLVM's: `DS_READ2ST64_B32_vi`.
Opcode classifyOpcode(llvm::StringRef name);

} // namespace ldsrace::isa
