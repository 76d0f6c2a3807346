// Reads an inline assembly block with LLVM's assembler, and plans how to check it.
//
// The checks follow the block. They take addresses and data from its operands where those still
// hold them; otherwise the block gains an output that captures the register. A barrier cuts the
// block into pieces, because what comes before it must be recorded before the waves meet.
#pragma once

#include "isa/instruction.h"
#include "isa/mc_target.h"
#include "runtime/cell.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/InstrTypes.h>

namespace ldsrace::passes {

/// Where a register's value, as one instruction saw it, is to be had after its piece.
struct AssemblyWord {
  llvm::Value* input = nullptr; ///< If null, it is in an output.
  unsigned output = 0;
  unsigned word = 0;
};
using AssemblyValue = llvm::SmallVector<AssemblyWord, 2>;

struct AssemblyStep {
  enum class Kind { Read, Store, Atomic, LoadToLds, Barrier, EndWave };

  Kind kind;
  unsigned piece = 0;   ///< A barrier or an s_endpgm follows its piece.
  unsigned ordinal = 0; ///< Among the block's instructions that are steps.
  isa::LdsAccess lds;
  bool isFlat = false;
  bool storesHighHalf = false;
  AssemblyValue address;
  std::array<AssemblyValue, 2> data;
  AssemblyValue lanes; ///< Empty if the block has not changed EXEC by then.

  [[nodiscard]] bool isAccess() const { return kind < Kind::Barrier; }
  [[nodiscard]] runtime::AccessKind accessKind() const {
    using enum runtime::AccessKind;
    return std::array{Read, Write, AtomicWrite, LoadToLds}[static_cast<size_t>(kind)];
  }
};

struct AssemblyBlock {
  struct Capture {
    char registerFile;
    unsigned bits;
  };

  std::vector<AssemblyStep> steps;
  std::vector<std::string> pieces; ///< With the captures as outputs after the block's own.
  std::vector<Capture> captures;
  /// It loads into a register, which a check must not move or spill before the value has arrived.
  bool leavesLoadPending = false;
  /// It reads a register that another block must have set, and that any call could overwrite.
  bool usesPinnedRegisters = false;
  bool touchesLds = false; ///< A block with pinned registers has no steps to show it.
};

/// Whether an instruction is one that makes a step.
bool isAssemblyStep(const isa::Instruction& instruction);

class AssemblyReader {
public:
  /// An error completes the sentence "inline assembly ...".
  llvm::Expected<AssemblyBlock> read(const llvm::CallBase& call);

private:
  llvm::StringMap<std::unique_ptr<isa::McTarget>> targets;
};

} // namespace ldsrace::passes
