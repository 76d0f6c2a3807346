// First by the range that is written at all, then by granules, which settles double buffers and
// each wave's private space, and by the range that each wave writes. The accesses that are left go
// into bitmaps of bytes, one wave after the other.
#include "simulator/observers/screen.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::observer {
namespace {

enum Use : uint8_t { Reads, Updates, Writes };

/// An atomic read is taken for a plain one, which errs on the safe side.
Use useOf(AccessKind kind) { return !writes(kind) ? Reads : isAtomic(kind) ? Updates : Writes; }

static_assert(!runtime::kindsConflict(AccessKind::Read, AccessKind::Read) &&
              !runtime::kindsConflict(AccessKind::AtomicWrite, AccessKind::AtomicWrite));

LDSRACE_INLINE void markEachLane(const Shape& shape, uint32_t start, uint64_t* bitmap) {
  if (shape.lanes != sim::allLanes || !shape.isAligned() ||
      (start & (shape.bytesPerLane - 1)) != 0) {
    shape.forEachLane(start, [=](Piece piece) { bitmap[piece.index] |= piece.bytes; });
    return;
  }
  // No lane crosses a half word, so vector code can work out all but the stores.
  using HalfWord [[gnu::may_alias]] = uint32_t;
  const sim::Chunk bytes = (1U << shape.bytesPerLane) - 1;
  sim::Row indices;
  sim::Row bits;
  sim::setLanes(indices, sim::allLanes,
                [&](unsigned chunk) { return (shape.offsets.chunk(chunk) + start) / 32; });
  sim::setLanes(bits, sim::allLanes,
                [&](unsigned chunk) { return bytes << (shape.offsets.chunk(chunk) + start) % 32; });
  forEachLaneInTurn(
      [&](unsigned lane) { reinterpret_cast<HalfWord*>(bitmap)[indices[lane]] |= bits[lane]; });
}

LDSRACE_INLINE void mark(const Record& record, uint64_t* bitmap) {
  // Merging its lanes into pieces pays only if the shape comes again.
  if (!record.shape->isShared()) {
    markEachLane(*record.shape, record.start, bitmap);
    return;
  }
  uint64_t* const first = bitmap + record.start / 64;
  const uint32_t shift = record.start % 64;
  const std::span<const Piece> pieces = record.shape->pieces();
  for (const Piece& piece : pieces)
    first[piece.index] |= piece.bytes << shift;
  if (shift != 0)
    for (const Piece& piece : pieces)
      first[piece.index + 1] |= piece.bytes >> (64 - shift);
}

} // namespace

void Screen::reset(uint32_t ldsBytes) {
  granules = Granules(ldsBytes);
  for (std::vector<uint64_t>* bitmap :
       {&own[Reads], &own[Updates], &own[Writes], &againstReads, &againstUpdates})
    bitmap->resize((ldsBytes + Granules::overhang) / 64 + 2);
}

LDSRACE_AVX2 uint64_t Screen::findContested(std::span<const Record> records, Range writtenBytes) {
  std::array<uint64_t, maxWaves> touched{};
  uint64_t written = 0;
  uint64_t notOnlyAtomically = 0;
  nearWrites.resize_for_overwrite(records.size());
  const Record** next = nearWrites.data();
  for (const Record& record : records) {
    if (record.start >= writtenBytes.end || !record.touchesLds() ||
        record.end() <= writtenBytes.begin)
      continue;
    *next++ = &record;
    const uint64_t here = granules.of(record);
    touched[record.wave] |= here;
    notOnlyAtomically |= isAtomic(record.kind) ? 0 : here;
    written |= writes(record.kind) ? here : 0;
  }
  nearWrites.truncate(next - nearWrites.data());
  uint64_t seen = 0;
  uint64_t shared = 0;
  for (const uint64_t ofWave : touched) {
    shared |= seen & ofWave;
    seen |= ofWave;
  }
  return shared & written & notOnlyAtomically;
}

LDSRACE_AVX2 bool Screen::findCandidates(uint64_t contested) {
  static_assert(maxWaves == sim::chunkLanes);
  alignas(64) std::array<uint32_t, maxWaves> writesBegin;
  alignas(64) std::array<uint32_t, maxWaves> writesEnd{};
  writesBegin.fill(UINT32_MAX);
  llvm::erase_if(nearWrites,
                 [&](const Record* record) { return (granules.of(*record) & contested) == 0; });
  for (const Record* record : nearWrites)
    if (writes(record->kind)) {
      writesBegin[record->wave] = std::min(writesBegin[record->wave], record->start);
      writesEnd[record->wave] = std::max(writesEnd[record->wave], record->end());
    }
  const auto begins = std::bit_cast<sim::Chunk>(writesBegin);
  const auto ends = std::bit_cast<sim::Chunk>(writesEnd);
  bool anyMeets = false;
  for (const Record* record : nearWrites) {
    const bool meetsOthersWrites = (sim::toMask((begins < record->end()) & (ends > record->start)) &
                                    ~(1U << record->wave)) != 0;
    anyMeets |= meetsOthersWrites;
    if (meetsOthersWrites || writes(record->kind))
      candidates[record->wave].push_back(record);
  }
  return anyMeets;
}

LDSRACE_AVX2 uint64_t Screen::addWave(std::span<const Record* const> records, Range& usedWords) {
  Range words;
  for (const Record* record : records) {
    mark(*record, own[useOf(record->kind)].data());
    words.add({record->start / 64, record->end() / 64 + 1});
  }
  usedWords.add(words);
  uint64_t* const reads = own[Reads].data();
  uint64_t* const updates = own[Updates].data();
  uint64_t* const stores = own[Writes].data();
  uint64_t* const earlierAgainstReads = againstReads.data();
  uint64_t* const earlierAgainstUpdates = againstUpdates.data();
  uint64_t clash = 0;
#pragma clang loop vectorize(assume_safety)
  for (size_t word = words.begin; word < words.end; ++word) {
    const uint64_t read = std::exchange(reads[word], 0);
    const uint64_t updated = std::exchange(updates[word], 0);
    const uint64_t stored = std::exchange(stores[word], 0);
    clash |= ((read | stored) & earlierAgainstReads[word]) |
             ((updated | stored) & earlierAgainstUpdates[word]);
    earlierAgainstReads[word] |= updated | stored;
    earlierAgainstUpdates[word] |= read | stored;
  }
  uint64_t conflicts = 0;
  if (clash != 0)
    for (const Record* record : records)
      conflicts |= granules.of(*record);
  return conflicts;
}

uint64_t Screen::findConflicts(std::span<const Record> records, Range written) {
  const uint64_t contested = findContested(records, written);
  if (contested == 0)
    return 0;
  uint64_t conflicts = 0;
  if (findCandidates(contested)) {
    Range usedWords;
    for (const auto& ofWave : candidates)
      if (!ofWave.empty())
        conflicts |= addWave(ofWave, usedWords);
    for (std::vector<uint64_t>* bitmap : {&againstReads, &againstUpdates})
      std::fill(bitmap->begin() + usedWords.begin, bitmap->begin() + usedWords.end, 0);
  }
  for (auto& ofWave : candidates)
    ofWave.clear();
  return conflicts;
}

} // namespace ldsrace::observer
