// Decodes each distinct encoding once. Only a few per cent of a library's instructions are
// distinct, and LLVM's disassembler takes a hundred times as long as a look-up.
#pragma once

#include "isa/describer.h"
#include "isa/disassembler.h"

#include <llvm/Support/Endian.h>

#include <mutex>

namespace ldsrace::isa {

struct CachedInstruction {
  uint8_t length = 0; ///< Zero if the bytes are not an instruction.
  Instruction instruction;
};

/// The encodings of one processor, shared by all threads.
class InstructionCache {
public:
  class Reader;

private:
  struct Table;

  std::mutex mutex;
  std::shared_ptr<Table> table;
};

/// One thread's way into the cache.
class InstructionCache::Reader {
public:
  Reader(InstructionCache& cache, std::unique_ptr<Disassembler> disassembler);

  /// Lets a cache that has grown large start afresh, which invalidates all earlier results.
  void releaseResults();

  /// The scale prefix of a matrix instruction comes out as an instruction of its own.
  const CachedInstruction& decode(llvm::ArrayRef<uint8_t> bytes) {
    if (bytes.size() < 8) [[unlikely]]
      return decodeLast(bytes);
    uint64_t both = llvm::support::endian::read64le(bytes.data());
    bool isAlwaysLong = (both & 0xc0000000) == 0xc0000000;
    const CachedInstruction& first = find(isAlwaysLong ? both : static_cast<uint32_t>(both));
    return isAlwaysLong || first.length == 4 ? first : find(both);
  }

  [[nodiscard]] const Disassembler& disassembler() const { return *llvmDecoder; }

private:
  struct Slot {
    uint64_t encoding = 0;
    const CachedInstruction* result = nullptr;
  };
  static constexpr unsigned slotBits = 15;

  const CachedInstruction& find(uint64_t encoding) {
    Slot& slot = recent[(encoding * 0x9e3779b97f4a7c15) >> (64 - slotBits)];
    if (slot.encoding != encoding || !slot.result) [[unlikely]]
      slot = {encoding, &findShared(encoding)};
    return *slot.result;
  }
  const CachedInstruction& findShared(uint64_t encoding);
  const CachedInstruction& decodeLast(llvm::ArrayRef<uint8_t> bytes);

  InstructionCache& cache;
  std::shared_ptr<Table> table;
  std::unique_ptr<Disassembler> llvmDecoder;
  Describer describer;
  std::vector<Slot> recent;
};

} // namespace ldsrace::isa
