#include "isa/instruction_cache.h"

#include <llvm/Support/Alignment.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/Memory.h>

#include <map>

#include <sys/mman.h>

namespace ldsrace::isa {
namespace {

namespace endian = llvm::support::endian;

constexpr size_t slotCount = size_t{1} << InstructionCache::Reader::slotBits;
/// Between routines a table with more entries is dropped: about 40 MB.
constexpr size_t retirementSize = 250'000;
/// Within one routine, entries beyond these go to a slower map.
constexpr size_t fullSize = slotCount / 4 * 3;
constexpr size_t hugePageBytes = 2 << 20;
/// Starts a scaled matrix instruction, the only kind of 16 bytes.
constexpr uint32_t scalePrefix = 0xd3ac0000;

static_assert(sizeof(Instruction) == 128, "what passes read of it should fill one cache line");

} // namespace

struct InstructionCache::Table {
  /// Zeroed, and in huge pages if there are any: look-ups go all over the table.
  template <typename Element>
  llvm::MutableArrayRef<Element> allocate(size_t bytes) {
    using llvm::sys::Memory;
    std::error_code error;
    llvm::sys::MemoryBlock block = Memory::allocateMappedMemory(
        bytes + hugePageBytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, error);
    if (error)
      llvm::report_bad_alloc_error("no memory for decoded instructions");
    auto* start =
        reinterpret_cast<Element*>(llvm::alignAddr(block.base(), llvm::Align(hugePageBytes)));
    madvise(start, bytes, MADV_HUGEPAGE);
    std::lock_guard lock(mutex);
    memory.emplace_back(block);
    return {start, bytes / sizeof(Element)};
  }

  std::mutex mutex;
  std::vector<llvm::sys::OwningMemoryBlock> memory;
  Reader::Slot* slots = allocate<Reader::Slot>(slotCount * sizeof(Reader::Slot)).data();
  std::map<std::pair<uint64_t, uint64_t>, CachedInstruction> overflow;
  std::atomic<size_t> size = 0;
};

InstructionCache::Reader::Reader(InstructionCache& cache,
                                 std::unique_ptr<Disassembler> disassembler)
    : cache(cache), llvmDecoder(std::move(disassembler)), describer(llvmDecoder->target()) {
  releaseResults();
}

void InstructionCache::Reader::releaseResults() {
  std::lock_guard lock(cache.mutex);
  if (!cache.table || cache.table->size > retirementSize)
    cache.table = std::make_shared<Table>();
  if (std::exchange(table, cache.table) != cache.table)
    spareRoom = {};
  slots = table->slots;
}

CachedInstruction InstructionCache::Reader::decodeSlowly(llvm::ArrayRef<uint8_t> bytes) {
  if (bytes.size() < 4)
    return {};
  uint32_t first = endian::read32le(bytes.data());
  if ((first & 0xffff0000) == scalePrefix && bytes.size() >= 16)
    return findInOverflow(endian::read64le(bytes.data()), endian::read64le(&bytes[8]));
  if (!isLong(first))
    if (CachedInstruction result = find(first); result.length == 4)
      return result;
  return bytes.size() >= 8 ? find(endian::read64le(bytes.data())) : CachedInstruction();
}

/// The slot that holds the encoding, or else the free one where it would go.
InstructionCache::Reader::Slot& InstructionCache::Reader::slotOf(uint64_t encoding) {
  size_t index = homeOf(encoding);
  while (slots[index].load().pointer != 0 && slots[index].encoding != encoding)
    index = (index + 1) % slotCount;
  return slots[index];
}

CachedInstruction InstructionCache::Reader::find(uint64_t encoding) {
  Slot& known = slotOf(encoding);
  if (CachedInstruction result = known.load(); result.pointer != 0 && known.encoding == encoding)
    return result;
  if (table->size >= fullSize)
    return findInOverflow(encoding, 0);
  CachedInstruction result = describe(encoding, 0);
  std::lock_guard lock(table->mutex);
  if (Slot& slot = slotOf(encoding); slot.load().pointer == 0) {
    slot.encoding = encoding;
    std::atomic_ref(slot.result).store(std::bit_cast<uint64_t>(result), std::memory_order_release);
  }
  return result;
}

CachedInstruction InstructionCache::Reader::findInOverflow(uint64_t encoding, uint64_t extension) {
  std::unique_lock lock(table->mutex);
  if (auto known = table->overflow.find({encoding, extension}); known != table->overflow.end())
    return known->second;
  lock.unlock();
  CachedInstruction result = describe(encoding, extension);
  lock.lock();
  return table->overflow[{encoding, extension}] = result;
}

CachedInstruction InstructionCache::Reader::describe(uint64_t encoding, uint64_t extension) {
  std::array<uint8_t, 16> bytes{};
  endian::write64le(bytes.data(), encoding);
  endian::write64le(&bytes[8], extension);
  std::optional<Decoded> decoded =
      llvmDecoder->decode(llvm::ArrayRef(bytes).take_front(extension == 0 ? 8 : 16));
  if (spareRoom.empty())
    spareRoom = table->allocate<Instruction>(hugePageBytes);
  const Instruction* instruction = new (spareRoom.data())
      Instruction(decoded ? describer.describe(decoded->instruction) : Instruction());
  spareRoom = spareRoom.drop_front();
  ++table->size;
  return {reinterpret_cast<uintptr_t>(instruction), decoded ? decoded->length : 0,
          instruction->traits()};
}

} // namespace ldsrace::isa
