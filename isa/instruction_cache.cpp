#include "isa/instruction_cache.h"

#include <llvm/Support/Allocator.h>

#include <atomic>

namespace ldsrace::isa {
namespace {

/// About 80 MB.
constexpr size_t maxEncodings = 500'000;

const CachedInstruction notAnInstruction;

} // namespace

/// In shards, so that threads seldom wait for each other.
struct InstructionCache::Table {
  struct alignas(64) Shard {
    std::mutex mutex;
    llvm::DenseMap<uint64_t, const CachedInstruction*> results;
    llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 1 << 16> storage;
  };

  std::array<Shard, 31> shards;
  std::atomic<size_t> size = 0;
};

InstructionCache::Reader::Reader(InstructionCache& cache,
                                 std::unique_ptr<Disassembler> disassembler)
    : cache(cache), llvmDecoder(std::move(disassembler)), describer(llvmDecoder->target()) {
  releaseResults();
}

void InstructionCache::Reader::releaseResults() {
  std::lock_guard lock(cache.mutex);
  if (!cache.table || cache.table->size > maxEncodings)
    cache.table = std::make_shared<Table>();
  if (std::exchange(table, cache.table) != cache.table)
    recent.assign(size_t{1} << slotBits, {});
}

const CachedInstruction& InstructionCache::Reader::findShared(uint64_t encoding) {
  // No encoding starts with six ones, and DenseMap reserves two such keys.
  if (static_cast<uint32_t>(encoding) >> 26 == 0x3f)
    return notAnInstruction;
  Table::Shard& shard = table->shards[encoding % table->shards.size()];
  std::lock_guard lock(shard.mutex);
  const CachedInstruction*& result = shard.results[encoding];
  if (result)
    return *result;
  ++table->size;
  std::array<uint8_t, 8> bytes{};
  llvm::support::endian::write64le(bytes.data(), encoding);
  std::optional<Decoded> decoded = llvmDecoder->decode(bytes);
  result = !decoded ? &notAnInstruction
                    : new (shard.storage)
                          CachedInstruction{static_cast<uint8_t>(decoded->length),
                                            describer.describe(decoded->instruction)};
  return *result;
}

const CachedInstruction& InstructionCache::Reader::decodeLast(llvm::ArrayRef<uint8_t> bytes) {
  if (bytes.size() < 4)
    return notAnInstruction;
  const CachedInstruction& result = find(llvm::support::endian::read32le(bytes.data()));
  return result.length == 4 ? result : notAnInstruction;
}

} // namespace ldsrace::isa
