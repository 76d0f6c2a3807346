#include "isa/disassembler.h"

#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/TargetRegistry.h>

using namespace llvm;

namespace ldsrace::isa {

Expected<std::unique_ptr<Disassembler>> Disassembler::create(StringRef processor) {
  initializeLlvmTarget();
  Expected<std::unique_ptr<McTarget>> target = McTarget::create(processor);
  if (!target)
    return target.takeError();
  return std::unique_ptr<Disassembler>(new Disassembler(std::move(*target)));
}

Disassembler::Disassembler(std::unique_ptr<McTarget> target)
    : mc(std::move(target)), context(mc->createContext()),
      decoder(mc->target->createMCDisassembler(*mc->subtarget, *context)) {}

Disassembler::~Disassembler() = default;

std::optional<Decoded> Disassembler::decode(ArrayRef<uint8_t> bytes) const {
  Decoded decoded;
  uint64_t length = 0;
  if (decoder->getInstruction(decoded.instruction, length, bytes, 0, nulls()) ==
      MCDisassembler::Fail)
    return std::nullopt;
  decoded.length = static_cast<unsigned>(length);
  return decoded;
}

std::string Disassembler::text(const Decoded& decoded) const {
  return mc->print(decoded.instruction);
}

std::string Disassembler::mnemonic(const Decoded& decoded) const {
  std::string line = text(decoded);
  return line.substr(0, line.find(' '));
}

} // namespace ldsrace::isa
