// Turns instructions into micro-ops. LLVM's disassembler gives each instruction's name and length;
// the name selects an entry of the instruction table, which reads the fields of the encoding and
// emits micro-ops through this class.
#pragma once

#include "simulator/exec/program.h"
#include "simulator/observer.h"

#include <llvm/ADT/StringMap.h>

#include <functional>

namespace ldsrace::sim {

/// How an operand's bits are understood, which decides what a constant or a modifier means.
struct OperandType {
  enum class Kind : u8 { Unsigned, Signed, Float, BrainFloat };

  u8 bits = 32;
  Kind kind = Kind::Unsigned;
  /// Two 16-bit elements in one register.
  bool isPair = false;

  bool isFloat() const { return kind == Kind::Float || kind == Kind::BrainFloat; }
  unsigned rows() const { return bits == 64 ? 2 : 1; }
};

inline constexpr OperandType dwordType{32};
inline constexpr OperandType qwordType{64};

/// Operand codes with a special meaning.
namespace operand {
inline constexpr unsigned sdwa = 249;
inline constexpr unsigned dpp = 250;
inline constexpr unsigned literal = 255;
inline constexpr unsigned firstVgpr = 256;
} // namespace operand

class Translator {
public:
  /// The caller holds the program's lock.
  Translator(CodeCache& cache, u64 address, Mode mode)
      : cache(cache), currentMode(mode), nextAddress(address) {}

  const MicroOp* translateBlock();

  /// The causes for which instructions in the program's code sections cannot run, with counts.
  static std::map<std::string, u64> findUnsupported(CodeCache& cache);

  // The instruction at hand.

  /// Without the suffix that names its encoding.
  llvm::StringRef mnemonic() const { return name; }
  /// Bits `high` down to `low` of the encoding, which lie in one dword.
  u32 field(unsigned high, unsigned low) const {
    return words[low / 32] >> low % 32 & (~0U >> (31 - (high - low)));
  }
  bool flag(unsigned bit) const { return field(bit, bit) != 0; }
  u64 addressAfter() const { return nextAddress; }
  Mode mode() const { return currentMode; }
  const Flavour& flavour() const { return cache.flavour; }
  const Program& program() const { return cache.program; }
  /// What a source operand below 256 stands for: a register, an inline constant or the literal.
  ScalarOperand scalarSource(unsigned code, OperandType type) const;

  // Its translation.

  void emit(Handler handler, MicroOp op);
  /// Rows that are free until the end of this instruction.
  RowId temporary(unsigned rowCount = 1);
  /// Copies `value` to where it outlives the translation; `MicroOp::kept` finds it by the result.
  template <class T>
  u64 keep(const T& value) {
    static_assert(std::is_trivially_destructible_v<T>);
    return reinterpret_cast<u64>(new (cache.storage.Allocate<T>()) T(value));
  }
  u64 keepText(const std::string& text);
  Block& blockAt(u64 target, Mode mode) { return cache.blockAtLocked(target, mode); }
  /// The instructions that follow run in `mode`.
  void changeMode(Mode mode) { currentMode = mode; }
  /// What was emitted last never falls through.
  void endBlock() { blockEnded = true; }
  /// Makes the instruction stop the run when it is reached. `feature` completes "with".
  [[noreturn]] void refuse(const std::string& feature) const;

private:
  struct Refusal {
    std::string cause;
  };

  /// The span that the next instruction may continue.
  struct OpenSpan {
    bool canBeAnnouncedLater() const { return !hasChoice && !hasVectorInstruction; }

    CodeSpan* code;
    Mode mode;
    /// In `ops`.
    size_t announcement;
    bool hasChoice;
    bool hasVectorInstruction = false;
    bool changedExec = false;
  };

  /// Advances `nextAddress`, also if it throws a `Refusal`.
  void translateInstruction();
  /// Announces a new span first, if the instruction cannot continue the last one.
  void addToSpan(const isa::Decoded& decoded);
  /// As in `CodeSpan`.
  u8 indexedOperands() const;
  /// Where the values of a `Choice` come from, if the instruction is one.
  std::optional<std::array<ScalarOperand, 2>> choiceOperands() const;

  CodeCache& cache;
  Mode currentMode;
  u64 nextAddress;
  u64 address = 0;
  u32 ordinal = 0;
  std::string name;
  std::array<u32, 4> words{};
  unsigned temporariesUsed = 0;
  bool blockEnded = false;
  std::vector<MicroOp> ops;
  std::optional<OpenSpan> span;
};

/// How to translate each mnemonic.
class InstructionTable {
public:
  using Translation = std::function<void(Translator&)>;

  /// The one table, which instructions/table.cpp fills.
  static const InstructionTable& get();

  void add(const llvm::Twine& mnemonic, Translation translation);
  /// For mnemonics that spell out their parameters.
  void addFamily(llvm::StringRef prefix, Translation translation);
  /// Null if there is none.
  const Translation* find(llvm::StringRef mnemonic) const;

private:
  llvm::StringMap<Translation> byMnemonic;
  std::vector<std::pair<llvm::StringRef, Translation>> byPrefix;
};

} // namespace ldsrace::sim
