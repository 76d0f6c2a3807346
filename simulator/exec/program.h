// A module's loaded image, and its code as micro-ops. A block is translated when a wave first
// reaches it, so the size of a code object does not matter to start-up.
#pragma once

#include "isa/code_object.h"
#include "isa/describer.h"
#include "isa/disassembler.h"
#include "isa/source_lines.h"
#include "simulator/address_space.h"
#include "simulator/exec/micro_op.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/Allocator.h>

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

namespace ldsrace::sim {

class Program;

/// The settings that translated code depends on.
struct Flavour {
  bool avx512 = false;
  bool lateLoads = false;
  bool lockstep = false;
  u8 rounding = 0;
  bool observed = false;
  bool observesEveryInstruction = false;

  auto operator<=>(const Flavour&) const = default;
};

/// Instructions from one address up to a branch, translated for one value of MODE.
struct Block {
  Block(u64 address, Mode mode);

  /// At first `stub`, which translates the block.
  std::atomic<const MicroOp*> entry = &stub;
  u64 address;
  Mode mode;
  MicroOp stub;
};

/// The blocks of one program in one flavour. Any thread may use it.
class CodeCache {
public:
  CodeCache(Program& program, Flavour flavour) : program(program), flavour(flavour) {}

  /// `address` is as in the code object, and need not be valid until the block runs.
  Block& blockAt(u64 address, Mode mode);
  const MicroOp* translate(Block& block);

  Program& program;
  const Flavour flavour;

private:
  friend class Translator;
  Block& blockAtLocked(u64 address, Mode mode);

  llvm::DenseMap<std::pair<u64, u32>, Block*> blocksByStart;
  std::deque<Block> blocks;
  llvm::BumpPtrAllocator storage;
  u32 spanCount = 0;
};

class Program {
public:
  static llvm::Expected<std::unique_ptr<Program>> load(AddressSpace& memory, llvm::StringRef elf);
  ~Program();

  const isa::CodeObject& object() const { return codeObject; }
  /// Where the code object's address 0 was loaded.
  u64 base() const { return loadAddress; }
  CodeCache& code(Flavour flavour);
  /// Such as `.text+0x40 (kernel.hip:12:3)`.
  std::string describe(u64 address);
  /// The part in brackets. Empty for an instruction that has no line.
  std::string sourceOf(u64 address);

private:
  friend class CodeCache;
  friend class Translator;
  Program(AddressSpace& memory, isa::CodeObject object)
      : memory(memory), codeObject(std::move(object)) {}
  llvm::Error copySections();
  llvm::Error relocate();

  AddressSpace& memory;
  isa::CodeObject codeObject;
  void* allocation = nullptr;
  u64 loadAddress = 0;
  u64 imageBytes = 0;

  /// Guards what follows, and the contents of each cache.
  std::mutex mutex;
  std::unique_ptr<isa::Disassembler> disassembler;
  std::unique_ptr<isa::SourceLines> sourceLines;
  /// Made when code is first translated for an observer.
  std::unique_ptr<isa::Describer> describer;
  std::map<Flavour, CodeCache> caches;
};

} // namespace ldsrace::sim
