// Turns LLVM's MCInst, from the disassembler, the assembler or the code generator, into an
// Instruction.
#pragma once

#include "isa/instruction.h"
#include "isa/mc_target.h"
#include "isa/opcode.h"

#include <llvm/ADT/DenseMap.h>

namespace ldsrace::isa {

/// For one thread at a time. The target must outlive it.
class Describer {
public:
  explicit Describer(const McTarget& target) : target(target) {}

  Instruction describe(const llvm::MCInst& instruction);

private:
  const Opcode& opcodeOf(unsigned number);
  Operand registerOperand(unsigned number);

  const McTarget& target;
  llvm::DenseMap<unsigned, Opcode> opcodes;
  llvm::DenseMap<unsigned, Operand> registers;
};

} // namespace ldsrace::isa
