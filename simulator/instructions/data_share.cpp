// DS instructions that access LDS (CDNA4 ISA, chapter 11 and section 12.12). Outside the
// workgroup's allocation a read gives zero and a write is dropped.
//
// In each micro-op, `sources[0]` has the addresses and the scalars' constants are the offsets.
#include "simulator/instructions/groups.h"
#include "simulator/instructions/late_loads.h"
#include "simulator/instructions/lds_fields.h"
#include "simulator/instructions/memory_operations.h"
#include "simulator/instructions/transposed_read.h"
#include "simulator/instructions/vector_operands.h"

namespace ldsrace::sim {
namespace {

/// Null if the bytes are out of range.
u8* findInLds(const Wave& wave, u32 address, unsigned bytes) {
  return u64{address} + bytes <= wave.ldsBytes ? wave.lds + address : nullptr;
}

/// Returns the lanes for which `extent` bytes from the address are in range.
LDSRACE_INLINE LaneMask computeAddresses(Wave& wave, const MicroOp& op, u32 offset, u32 extent,
                                         Row& addresses) {
  const Row& bases = wave.row(op.sources[0]);
  setLanes(addresses, allLanes, [&](unsigned chunk) { return bases.chunk(chunk) + offset; });
  const u32 beyond = wave.ldsBytes < extent ? 0 : wave.ldsBytes - extent + 1;
  return lanesBelow(addresses, beyond);
}

[[gnu::noinline]] void readAtTheEdge(Wave& wave, const MicroOp& op, unsigned bytes, unsigned count,
                                     LaneMask lanes) {
  constexpr std::array<u8, 16> zeros{};
  for (const unsigned lane : LanesOf(lanes)) {
    const u32 base = wave.row(op.sources[0])[lane];
    for (unsigned index = 0; index < count; ++index) {
      const u8* data = findInLds(wave, base + op.scalars[index].constant, bytes);
      loadLane(data ? data : zeros.data(), bytes, wave.rows(op.result + index * rowsFor(bytes)),
               lane);
    }
  }
}

/// The usual read, of all lanes with one stride, needs its range checked only once for each chunk.
/// Returns false for any other.
template <unsigned bytes, unsigned count, unsigned stride>
LDSRACE_INLINE bool readWithStride(Wave& wave, const MicroOp& op) {
  const Row& addresses = wave.row(op.sources[0]);
  if (wave.exec() != allLanes || !hasStride<stride>(addresses))
    return false;
  const std::array<u64, 2> offsets{op.scalars[0].constant, op.scalars[count - 1].constant};
  std::array<u32, chunkCount> starts;
  for (unsigned chunk = 0; chunk < chunkCount; ++chunk)
    starts[chunk] = addresses[chunk * chunkLanes];
  constexpr u32 extent = (chunkLanes - 1) * stride + bytes;
  if (std::ranges::max(starts) + std::ranges::max(offsets) + extent > wave.ldsBytes)
    return false;
  const u8* lds = wave.lds;
  Row* rows = wave.rows(op.result);
#pragma unroll
  for (unsigned index = 0; index < count; ++index)
#pragma unroll
    for (unsigned chunk = 0; chunk < chunkCount; ++chunk)
      loadChunk<bytes, stride>(lds + offsets[index] + starts[chunk], rows + index * rowsFor(bytes),
                               chunk);
  return true;
}

template <unsigned bytes, unsigned count>
void readLds(Wave& wave, const MicroOp& op) {
  if (readWithStride<bytes, count, 0>(wave, op))
    return;
  if constexpr (bytes != 12)
    if (readWithStride<bytes, count, bytes>(wave, op))
      return;
  const auto first = static_cast<u32>(op.scalars[0].constant);
  const auto last = static_cast<u32>(op.scalars[count - 1].constant);
  const u32 lowest = std::min(first, last);
  Row addresses;
  const LaneMask inRange =
      computeAddresses(wave, op, lowest, std::max(first, last) - lowest + bytes, addresses);
  std::array<const u8*, count> bases{wave.lds + (first - lowest)};
  bases.back() = wave.lds + (last - lowest);
  const LaneMask exec = wave.exec();
  gather<bytes>(bases, addresses, exec & inRange, wave.rows(op.result));
  if (exec & ~inRange) [[unlikely]]
    readAtTheEdge(wave, op, bytes, count, exec & ~inRange);
}

template <unsigned bytes>
void writeLds(Wave& wave, const MicroOp& op) {
  Row addresses;
  const LaneMask inRange = computeAddresses(wave, op, op.scalars[0].constant, bytes, addresses);
  scatter<bytes>(wave.lds, addresses, wave.exec() & inRange, wave.rows(op.sources[1]));
}

void updateLds(Wave& wave, const MicroOp& op) {
  const auto& atomic = op.kept<AtomicOperation>();
  Row addresses;
  const LaneMask inRange =
      computeAddresses(wave, op, op.scalars[0].constant, atomic.bytes, addresses);
  atomic.apply(wave.lds, addresses, wave.exec() & inRange,
               {wave.rows(op.sources[1]), wave.rows(op.sources[2]), wave.rows(op.result)});
  if (const LaneMask outside = wave.exec() & ~inRange)
    for (unsigned row = 0; row < atomic.rows(); ++row)
      fillLanes(wave.row(op.result + row), outside, 0);
}

/// `ds_append` and `ds_consume` change one counter by the number of active lanes.
template <int direction>
void countLanes(Wave& wave, const MicroOp& op) {
  const LaneMask exec = wave.exec();
  u32 old = 0;
  const u32 address = wave.row(op.sources[0])[firstLane(exec) % laneCount] + op.scalars[0].constant;
  if (u8* counter = findInLds(wave, address, sizeof(u32))) {
    old = loadUnaligned<u32>(counter);
    const u32 updated = old + direction * std::popcount(exec);
    std::memcpy(counter, &updated, sizeof(updated));
  }
  fillLanes(wave.row(op.result), exec, old);
}

struct AccessShape {
  AccessKind kind;
  u32 bytes;
  u32 offsetCount = 1;
  bool compares = false;
};

bool firstLaneFindsItsValue(Wave& wave, const MicroOp& op, unsigned bytes) {
  const unsigned lane = firstLane(wave.exec()) % laneCount;
  const u8* found = findInLds(wave, wave.row(op.sources[0])[lane] + op.scalars[0].constant, bytes);
  const Row* expected = wave.rows(op.sources[1]);
  return found && loadUnaligned<u32>(found) == expected[0][lane] &&
         (bytes == 4 || loadUnaligned<u32>(found + 4) == expected[1][lane]);
}

template <bool compares>
void announceAccess(Wave& wave, const MicroOp& op) {
  const auto [kind, bytes, offsetCount, _] = op.kept<AccessShape>();
  wave.group->observer->accessLds(
      {wave.index, op.address},
      {kind,
       wave.exec(),
       bytes,
       wave.row(op.sources[0]).lanes,
       {static_cast<u32>(op.scalars[0].constant), static_cast<u32>(op.scalars[1].constant)},
       offsetCount,
       {wave.row(op.sources[1]).lanes.data(), wave.row(op.sources[2]).lanes.data()},
       /*scope=*/0,
       compares && firstLaneFindsItsValue(wave, op, bytes)});
}

void emitAnnouncement(Translator& translator, AccessShape shape, RowId address,
                      std::array<u32, 2> offsets, std::array<RowId, 2> data = {}) {
  if (translator.flavour().observed)
    translator.emit(shape.compares ? plain<announceAccess<true>> : plain<announceAccess<false>>,
                    {.sources = {address, data[0], data[1]},
                     .scalars = {ScalarOperand::of(offsets[0]), ScalarOperand::of(offsets[1])},
                     .immediate = translator.keep(shape)});
}

void emitAccess(Translator& translator, Handler handler, AccessShape shape, u32 offset,
                MicroOp op) {
  emitAnnouncement(translator, shape, op.sources[0], {offset}, {op.sources[1]});
  op.scalars[0] = ScalarOperand::of(offset);
  translator.emit(handler, op);
}

void emitRead(Translator& translator, unsigned bytes, RowId address, u32 offset, RowId result) {
  emitAccess(translator,
             withAccessSize(bytes, []<unsigned n> { return vectorised<readLds<n, 1>>; }),
             {AccessKind::Read, bytes}, offset, {.result = result, .sources = {address}});
}

void emitWrite(Translator& translator, unsigned bytes, RowId address, u32 offset, RowId data) {
  emitAccess(translator, withAccessSize(bytes, []<unsigned n> { return vectorised<writeLds<n>>; }),
             {AccessKind::Write, bytes}, offset, {.sources = {address, data}});
}

void emitUpdate(Translator& translator, const AtomicOperation& atomic, u32 offset, MicroOp op) {
  op.immediate = reinterpret_cast<u64>(&atomic);
  const bool compares = translator.mnemonic().starts_with("ds_cmpst");
  emitAccess(translator, vectorised<updateLds>, {AccessKind::Atomic, atomic.bytes, 1, compares},
             offset, op);
}

/// Runs `produce` on the rows in which the instruction's result lands, and delivers them.
void emitReturning(Translator& translator, unsigned rowCount,
                   llvm::function_ref<void(RowId)> produce) {
  const RowId destination = LdsFields(translator).destination;
  const RowId landing = landingRows(translator, destination, rowCount);
  produce(landing);
  emitDelivery(translator, Counter::Lds, landing, destination, rowCount);
}

void addressFromM0(Wave& wave, const MicroOp& op) {
  for (unsigned lane = 0; lane < laneCount; ++lane)
    wave.row(op.result)[lane] = (wave.scalars[scalar::m0] & 0xffff) + lane * op.immediate;
}

RowId fetchAddressFromM0(Translator& translator, u32 laneStride) {
  const RowId addresses = translator.temporary();
  translator.emit(vectorised<addressFromM0>, {.result = addresses, .immediate = laneStride});
  return addresses;
}

void addSingleAddress(InstructionTable& table) {
  for (const Transfer& transfer : loadTransfers())
    table.add(llvm::Twine("ds_read_") + transfer.ldsName, [&transfer](Translator& translator) {
      const LdsFields fields(translator);
      emitReturning(translator, transfer.rows(), [&](RowId landing) {
        emitRead(translator, transfer.bytes, fields.address, fields.offset, landing);
        emitExtension(translator, landing, transfer);
      });
    });
  for (const Transfer& transfer : storeTransfers())
    table.add(llvm::Twine("ds_write_") + transfer.ldsName, [&transfer](Translator& translator) {
      const LdsFields fields(translator);
      emitWrite(translator, transfer.bytes, fields.address, fields.offset,
                fetchStoreData(translator, fields.data[0], transfer));
      emitDelivery(translator, Counter::Lds);
    });
}

/// `unit` is the number of bytes that the two offsets count in.
template <unsigned bytes>
void addTwoAddresses(InstructionTable& table, const std::string& infix, u32 unit) {
  const std::string type = "_b" + std::to_string(8 * bytes);
  auto offsetsOf = [unit](const LdsFields& fields) {
    return std::array{fields.offset % 256 * unit, fields.offset / 256 * unit};
  };
  table.add("ds_read" + infix + type, [=](Translator& translator) {
    const LdsFields fields(translator);
    const auto offsets = offsetsOf(fields);
    emitAnnouncement(translator, {AccessKind::Read, bytes, 2}, fields.address, offsets);
    emitReturning(translator, 2 * rowsFor(bytes), [&](RowId landing) {
      translator.emit(vectorised<readLds<bytes, 2>>,
                      {.result = landing,
                       .sources = {fields.address},
                       .scalars = {ScalarOperand::of(offsets[0]), ScalarOperand::of(offsets[1])}});
    });
  });
  table.add("ds_write" + infix + type, [=](Translator& translator) {
    const LdsFields fields(translator);
    const auto offsets = offsetsOf(fields);
    // With equal offsets only the first value is written.
    const unsigned count = offsets[0] == offsets[1] ? 1 : 2;
    emitAnnouncement(translator, {AccessKind::Write, bytes, count}, fields.address, offsets,
                     fields.data);
    for (unsigned index = 0; index < count; ++index)
      translator.emit(vectorised<writeLds<bytes>>,
                      {.sources = {fields.address, fields.data[index]},
                       .scalars = {ScalarOperand::of(offsets[index])}});
    emitDelivery(translator, Counter::Lds);
  });
  const AtomicOperation* swap =
      &*llvm::find_if(atomicOperations(), [&](const AtomicOperation& atomic) {
        return atomic.ldsName == "wrxchg%" + type;
      });
  table.add("ds_wrxchg" + infix + "_rtn" + type, [=](Translator& translator) {
    const LdsFields fields(translator);
    const RowId old = translator.temporary(2 * swap->rows());
    for (unsigned index = 0; index < 2; ++index)
      emitUpdate(
          translator, *swap, offsetsOf(fields)[index],
          {.result = old + index * swap->rows(), .sources = {fields.address, fields.data[index]}});
    emitReturning(translator, 2 * swap->rows(), [&](RowId landing) {
      for (unsigned row = 0; row < 2 * swap->rows(); ++row)
        emitCopy(translator, landing + row, old + row);
    });
  });
}

void addAtomic(InstructionTable& table, const AtomicOperation& atomic) {
  auto update = [&atomic](Translator& translator, RowId result) {
    const LdsFields fields(translator);
    emitUpdate(translator, atomic, fields.offset,
               {.result = result, .sources = {fields.address, fields.data[0], fields.data[1]}});
  };
  const auto [verb, type] = llvm::StringRef(atomic.ldsName).split('%');
  table.add("ds_" + verb + type, [=](Translator& translator) {
    update(translator, translator.temporary(2));
    emitDelivery(translator, Counter::Lds);
  });
  table.add("ds_" + verb + "_rtn" + type, [=, &atomic](Translator& translator) {
    emitReturning(translator, atomic.rows(), [&](RowId landing) { update(translator, landing); });
  });
}

template <int direction>
void translateLaneCount(Translator& translator) {
  const RowId address = fetchAddressFromM0(translator, 0);
  emitReturning(translator, 1, [&](RowId landing) {
    emitAccess(translator, vectorised<countLanes<direction>>, {AccessKind::Atomic, 4},
               LdsFields(translator).offset, {.result = landing, .sources = {address}});
  });
}

InstructionTable::Translation transposedRead(unsigned bytes, unsigned elementBits) {
  return [=](Translator& translator) {
    const LdsFields fields(translator);
    const RowId raw = translator.temporary(rowsFor(bytes));
    emitRead(translator, bytes, fields.address, fields.offset, raw);
    emitReturning(translator, rowsFor(bytes),
                  [&](RowId landing) { emitTransposition(translator, landing, raw, elementBits); });
  };
}

} // namespace

void addDataShare(InstructionTable& table) {
  addSingleAddress(table);
  addTwoAddresses<4>(table, "2", 4);
  addTwoAddresses<8>(table, "2", 8);
  addTwoAddresses<4>(table, "2st64", 4 * 64);
  addTwoAddresses<8>(table, "2st64", 8 * 64);
  for (const AtomicOperation& atomic : atomicOperations())
    addAtomic(table, atomic);

  table.add("ds_nop", [](Translator&) {});
  table.add("ds_append", translateLaneCount<+1>);
  table.add("ds_consume", translateLaneCount<-1>);
  table.add("ds_read_b64_tr_b16", transposedRead(8, 16));
  table.add("ds_read_b64_tr_b8", transposedRead(8, 8));
  table.add("ds_read_b64_tr_b4", transposedRead(8, 4));
  table.add("ds_read_b96_tr_b6", transposedRead(12, 6));
  table.add("ds_read_addtid_b32", [](Translator& translator) {
    const RowId address = fetchAddressFromM0(translator, 4);
    emitReturning(translator, 1, [&](RowId landing) {
      emitRead(translator, 4, address, LdsFields(translator).offset, landing);
    });
  });
  table.add("ds_write_addtid_b32", [](Translator& translator) {
    const LdsFields fields(translator);
    emitWrite(translator, 4, fetchAddressFromM0(translator, 4), fields.offset, fields.data[0]);
    emitDelivery(translator, Counter::Lds);
  });
}

} // namespace ldsrace::sim
