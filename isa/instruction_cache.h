// Decodes each distinct encoding once. Only a few per cent of a library's instructions are
// distinct, and LLVM's disassembler takes a hundred times as long as a look-up.
//
// All threads share one open-addressed table that never moves, so a look-up takes no lock.
#pragma once

#include "isa/describer.h"
#include "isa/disassembler.h"

#include <llvm/Support/Endian.h>

#include <atomic>
#include <mutex>

namespace ldsrace::isa {

/// Fits a word, as addresses have 48 bits.
struct CachedInstruction {
  uint64_t pointer : 48;
  uint64_t length : 8; ///< Zero if the bytes are not an instruction.
  uint64_t traits : 8;

  [[nodiscard]] const Instruction* instruction() const {
    return reinterpret_cast<const Instruction*>(uintptr_t{pointer});
  }
};

/// The encodings of one processor.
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

  CachedInstruction decode(llvm::ArrayRef<uint8_t> bytes) {
    if (bytes.size() >= 8) [[likely]] {
      // This length is right but for literals, so the processor need not wait for one look-up to
      // learn where the next one is.
      auto [encoding, length] = guessAt(bytes.data());
      Slot& slot = slots[homeOf(encoding)];
      CachedInstruction result = slot.load();
      if (result.length == length && slot.encoding == encoding) [[likely]]
        return {result.pointer, length, result.traits};
    }
    return decodeSlowly(bytes);
  }

  /// Asks the processor for the slot of the instruction at `bytes`, of which there must be eight.
  /// Returns its likely length.
  unsigned prefetch(const uint8_t* bytes) const {
    auto [encoding, length] = guessAt(bytes);
    __builtin_prefetch(&slots[homeOf(encoding)]);
    return length;
  }

  [[nodiscard]] const Disassembler& disassembler() const { return *llvmDecoder; }

  static constexpr unsigned slotBits = 19;

  /// Free until `result` is set, which publishes `encoding`.
  struct Slot {
    uint64_t encoding;
    uint64_t result;

    CachedInstruction load() {
      return std::bit_cast<CachedInstruction>(
          std::atomic_ref(result).load(std::memory_order_acquire));
    }
  };

private:
  static bool isLong(uint64_t encoding) { return (encoding & 0xc0000000) == 0xc0000000; }
  static std::pair<uint64_t, uint64_t> guessAt(const uint8_t* bytes) {
    uint64_t both = llvm::support::endian::read64le(bytes);
    return {isLong(both) ? both : static_cast<uint32_t>(both), isLong(both) ? 8 : 4};
  }
  static size_t homeOf(uint64_t encoding) {
    return (encoding * 0x9e3779b97f4a7c15) >> (64 - slotBits);
  }

  CachedInstruction decodeSlowly(llvm::ArrayRef<uint8_t> bytes);
  Slot& slotOf(uint64_t encoding);
  CachedInstruction find(uint64_t encoding);
  CachedInstruction findInOverflow(uint64_t encoding, uint64_t extension);
  CachedInstruction describe(uint64_t encoding, uint64_t extension);

  InstructionCache& cache;
  std::shared_ptr<Table> table;
  Slot* slots = nullptr;
  llvm::MutableArrayRef<Instruction> spareRoom;
  std::unique_ptr<Disassembler> llvmDecoder;
  Describer describer;
};

} // namespace ldsrace::isa
