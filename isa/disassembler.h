// LLVM's disassembler. Any thread may create one; each is for one thread at a time.
#pragma once

#include "isa/mc_target.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/MC/MCInst.h>

#include <optional>

namespace llvm {
class MCDisassembler;
} // namespace llvm

namespace ldsrace::isa {

struct Decoded {
  llvm::MCInst instruction;
  unsigned length = 0; ///< In bytes.
};

class Disassembler {
public:
  static llvm::Expected<std::unique_ptr<Disassembler>> create(llvm::StringRef processor);
  ~Disassembler();

  /// The instruction at the start of `bytes`, unless they are not one.
  [[nodiscard]] std::optional<Decoded> decode(llvm::ArrayRef<uint8_t> bytes) const;

  /// Such as `v_add_u32_e32 v2, v3, v0`.
  [[nodiscard]] std::string text(const Decoded& decoded) const;
  /// The first word of the text, with any `_e32`, `_e64`, `_sdwa` or `_dpp` left on.
  [[nodiscard]] std::string mnemonic(const Decoded& decoded) const;

  [[nodiscard]] const McTarget& target() const { return *mc; }

private:
  explicit Disassembler(std::unique_ptr<McTarget> target);

  std::unique_ptr<McTarget> mc;
  std::unique_ptr<llvm::MCContext> context;
  std::unique_ptr<llvm::MCDisassembler> decoder;
};

} // namespace ldsrace::isa
