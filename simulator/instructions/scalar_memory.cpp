// SMEM instructions (CDNA4 ISA, chapter 8).
//
// In each micro-op, `scalarResult` is the data register, `scalars` has the base or the buffer
// resource and the offset, and `immediate` a `ScalarAccess`.
#include "simulator/instructions/buffer_resource.h"
#include "simulator/instructions/flat_access.h"
#include "simulator/instructions/groups.h"
#include "simulator/instructions/late_loads.h"
#include "simulator/instructions/page_lock.h"

#include <chrono>

namespace ldsrace::sim {
namespace {

struct ScalarAccess {
  unsigned dwords;
  bool isBuffer;
  bool isLate;
  bool returns;
  const AtomicOperation* atomic;
};

/// The dwords that are in range, which outside a buffer is all of them.
std::span<u32> locate(Wave& wave, const MicroOp& op, AccessKind kind) {
  const auto& access = op.kept<ScalarAccess>();
  const u64 offset = wave.get<u32>(op.scalars[1].id) + op.scalars[1].constant;
  auto base = wave.get<u64>(op.scalars[0].id);
  u64 dwords = access.dwords;
  if (access.isBuffer) {
    const BufferResource resource(wave, op.scalars[0].id);
    const u64 size = u64{resource.recordCount()} * std::max(resource.stride(), 1U);
    base = resource.base();
    dwords = std::min(dwords, llvm::divideCeil(size - std::min(size, offset), 4));
    if (dwords == 0)
      return {};
  }
  u8* memory = findInGlobalMemory(wave, op, kind, (base + offset) & ~u64{3}, 4 * dwords);
  return {reinterpret_cast<u32*>(memory), dwords};
}

void loadScalars(Wave& wave, const MicroOp& op) {
  const auto& access = op.kept<ScalarAccess>();
  const std::span<const u32> memory = locate(wave, op, AccessKind::Read);
  for (unsigned dword = 0; dword < access.dwords; ++dword)
    deliverScalar(wave, access.isLate, op.scalarResult + dword,
                  dword < memory.size() ? memory[dword] : 0);
}

void storeScalars(Wave& wave, const MicroOp& op) {
  const std::span<u32> memory = locate(wave, op, AccessKind::Write);
  std::copy_n(&wave.scalars[op.scalarResult], memory.size(), memory.data());
}

void deliverValue(Wave& wave, const MicroOp& op, u64 value) {
  const auto& access = op.kept<ScalarAccess>();
  for (unsigned dword = 0; dword < access.dwords; ++dword)
    deliverScalar(wave, access.isLate, op.scalarResult + dword, value >> 32 * dword);
}

void updateScalars(Wave& wave, const MicroOp& op) {
  const auto& access = op.kept<ScalarAccess>();
  const AtomicOperation& atomic = *access.atomic;
  const std::span<u32> memory = locate(wave, op, AccessKind::Atomic);
  // Lane 0 of these stands in for the scalar registers.
  std::array<Row, 4> data;
  std::array<Row, 2> old{};
  for (unsigned dword = 0; dword < atomic.operandCount * access.dwords; ++dword)
    data[dword][0] = wave.scalars[op.scalarResult + dword];
  if (memory.size() == access.dwords) {
    const PageLock lock(memory.data());
    atomic.applyForHost(reinterpret_cast<u8*>(memory.data()), wave.row(RowId()), 1,
                        atomic.operandsIn(data.data(), old.data()));
  }
  if (access.returns)
    deliverValue(wave, op, old[0][0] | u64{old[1][0]} << 32);
}

/// Both clocks follow the host's, so a loop that waits for time to pass ends.
template <u64 kilohertz>
void readClock(Wave& wave, const MicroOp& op) {
  using Ticks = std::chrono::duration<u64, std::ratio<1, kilohertz * 1000>>;
  deliverValue(wave, op,
               duration_cast<Ticks>(std::chrono::steady_clock::now().time_since_epoch()).count());
}

InstructionTable::Translation scalarAccess(Handler handler, unsigned dwords,
                                           const AtomicOperation* atomic = nullptr) {
  return [=](Translator& translator) {
    const bool hasImmediate = translator.flag(17);
    ScalarOperand offset;
    if (hasImmediate)
      offset.constant = llvm::SignExtend64<21>(translator.field(52, 32));
    if (translator.flag(14))
      offset.id = translator.field(63, 57);
    else if (!hasImmediate)
      offset.id = translator.field(38, 32);
    const ScalarAccess access{dwords, translator.mnemonic().starts_with("s_buffer"),
                              translator.flavour().lateLoads, translator.flag(16), atomic};
    translator.emit(
        handler, {.scalarResult = static_cast<u16>(translator.field(12, 6)),
                  .scalars = {ScalarOperand{static_cast<u16>(2 * translator.field(5, 0))}, offset},
                  .immediate = translator.keep(access)});
  };
}

} // namespace

void addScalarMemory(InstructionTable& table) {
  for (const llvm::StringRef family : {"s", "s_buffer"}) {
    for (const unsigned dwords : {1, 2, 4, 8, 16}) {
      const std::string size = dwords == 1 ? "dword" : "dwordx" + std::to_string(dwords);
      table.add(family + "_load_" + size, scalarAccess(plain<loadScalars>, dwords));
      table.add(family + "_store_" + size, scalarAccess(plain<storeScalars>, dwords));
    }
    for (const AtomicOperation& atomic : atomicOperations())
      if (atomic.memoryName)
        table.add(family + "_atomic_" + atomic.memoryName,
                  scalarAccess(plain<updateScalars>, atomic.rows(), &atomic));
  }
  table.add("s_memtime", scalarAccess(plain<readClock<device::shaderClockKilohertz>>, 2));
  table.add("s_memrealtime", scalarAccess(plain<readClock<device::wallClockKilohertz>>, 2));
  for (const char* name : {"s_dcache_inv", "s_dcache_wb", "s_dcache_inv_vol", "s_dcache_wb_vol",
                           "s_atc_probe", "s_atc_probe_buffer"})
    table.add(name, [](Translator&) {});
}

} // namespace ldsrace::sim
