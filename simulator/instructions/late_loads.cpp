#include "simulator/instructions/late_loads.h"

namespace ldsrace::sim {
namespace {

/// Lanes of a load to LDS lie one dword apart, or four if they load three or four.
u32 ldsStride(unsigned rowCount) { return rowCount == 1 ? 4 : 16; }

/// Where lane 0 of a load to LDS writes.
u32 ldsDestination(const Wave& wave, const MicroOp& op) {
  return (wave.scalars[scalar::m0] & 0x3ffff) + op.scalars[0].constant;
}

LDSRACE_INLINE void writeToLds(Wave& wave, u32 address, LaneMask lanes, const Row* data,
                               unsigned rowCount) {
  const u32 stride = ldsStride(rowCount);
  if (lanes == allLanes && u64{address} + laneCount * stride <= wave.ldsBytes && rowCount != 3) {
    using Dword [[gnu::may_alias, gnu::aligned(1)]] = u32;
    auto* to = reinterpret_cast<Dword*>(wave.lds + address);
    if (rowCount == 1) {
      std::memcpy(to, data, sizeof(Row));
      return;
    }
    forAllLanes([&](size_t lane) {
      for (unsigned row = 0; row < 4; ++row)
        to[4 * lane + row] = data[row][lane];
    });
    return;
  }
  for (const unsigned lane : LanesOf(lanes))
    for (unsigned row = 0; row < rowCount; ++row)
      if (const u32 at = address + lane * stride + 4 * row; u64{at} + 4 <= wave.ldsBytes)
        std::memcpy(wave.lds + at, &data[row][lane], 4);
}

LDSRACE_INLINE void deliver(Wave& wave, const PendingLoad& load) {
  if (load.goesToLds) {
    writeToLds(wave, load.ldsAddress, load.lanes, load.data.data(), load.rowCount);
    return;
  }
#pragma nounroll
  for (unsigned row = 0; row < load.rowCount; ++row)
    copyLanes(wave.row(load.destination + row), load.lanes, load.data[row]);
}

template <unsigned capacity>
LDSRACE_INLINE PendingLoad& enqueue(Wave& wave, LoadQueue<capacity>& queue, LaneMask lanes,
                                    const MicroOp& op) {
  // The hardware stalls until its counter has room.
  if (queue.full())
    deliver(wave, queue.pop());
  PendingLoad& load = queue.push();
  load.lanes = lanes;
  load.rowCount = op.immediate;
  load.destination = op.result;
  load.goesToLds = false;
#pragma nounroll
  for (unsigned row = 0; row < load.rowCount; ++row)
    copyLanes(load.data[row], allLanes, wave.row(op.sources[0] + row));
  return load;
}

void deferLds(Wave& wave, const MicroOp& op) { enqueue(wave, wave.pending->lds, wave.exec(), op); }

void deferVectorMemory(Wave& wave, const MicroOp& op) {
  enqueue(wave, wave.pending->vectorMemory, wave.exec(), op);
}

/// The half of a flat instruction that has no lanes finishes at once, and so ages nothing.
void deferEither(Wave& wave, const MicroOp& op) {
  const auto ldsLanes = wave.get<u64>(scalar::ldsLanes);
  const LaneMask otherLanes = wave.exec() & ~ldsLanes;
  if (ldsLanes != 0)
    enqueue(wave, wave.pending->lds, ldsLanes, op);
  if (otherLanes != 0 || ldsLanes == 0)
    enqueue(wave, wave.pending->vectorMemory, otherLanes, op);
}

void deferToLds(Wave& wave, const MicroOp& op) {
  PendingLoad& load = enqueue(wave, wave.pending->vectorMemory, wave.exec(), op);
  load.goesToLds = true;
  load.ldsAddress = ldsDestination(wave, op);
}

void deliverToLdsNow(Wave& wave, const MicroOp& op) {
  writeToLds(wave, ldsDestination(wave, op), wave.exec(), wave.rows(op.sources[0]), op.immediate);
}

void announceLoadToLds(Wave& wave, const MicroOp& op) {
  const auto rowCount = static_cast<u32>(op.immediate);
  Row addresses;
  forAllLanes([&](size_t lane) { addresses[lane] = lane * ldsStride(rowCount); });
  wave.group->observer->loadToLds({wave.index, op.address},
                                  {.kind = AccessKind::Write,
                                   .lanes = wave.exec(),
                                   .bytesPerLane = 4 * rowCount,
                                   .addresses = addresses.lanes,
                                   .offsets = {ldsDestination(wave, op)}});
}

void retire(Wave& wave, const MicroOp& op) {
  PendingLoads& pending = *wave.pending;
  const u64 vmcnt = op.scalars[0].constant;
  const u64 lgkmcnt = op.scalars[1].constant;
  while (pending.vectorMemory.size() > vmcnt)
    deliver(wave, pending.vectorMemory.pop());
  while (pending.lds.size() > lgkmcnt)
    deliver(wave, pending.lds.pop());
  if (lgkmcnt == 0) {
    for (const auto [id, value] : pending.scalars)
      wave.scalars[id] = value;
    pending.scalars.clear();
  }
}

} // namespace

RowId landingRows(Translator& translator, RowId destination, unsigned rowCount) {
  return translator.flavour().lateLoads ? translator.temporary(rowCount) : destination;
}

void emitDelivery(Translator& translator, Counter counter, RowId landing, RowId destination,
                  unsigned rowCount) {
  if (!translator.flavour().lateLoads)
    return;
  const Handler handler = counter == Counter::Lds            ? vectorised<deferLds>
                          : counter == Counter::VectorMemory ? vectorised<deferVectorMemory>
                                                             : vectorised<deferEither>;
  translator.emit(handler, {.result = destination, .sources = {landing}, .immediate = rowCount});
}

void emitDeliveryToLds(Translator& translator, RowId landing, unsigned rowCount, u32 offset) {
  const MicroOp op{
      .sources = {landing}, .scalars = {ScalarOperand::of(offset)}, .immediate = rowCount};
  if (translator.flavour().observed)
    translator.emit(vectorised<announceLoadToLds>, op);
  translator.emit(
      translator.flavour().lateLoads ? vectorised<deferToLds> : vectorised<deliverToLdsNow>, op);
}

void emitRetirement(Translator& translator, unsigned vmcnt, unsigned lgkmcnt) {
  if (translator.flavour().lateLoads)
    translator.emit(vectorised<retire>,
                    {.scalars = {ScalarOperand::of(vmcnt), ScalarOperand::of(lgkmcnt)}});
}

} // namespace ldsrace::sim
