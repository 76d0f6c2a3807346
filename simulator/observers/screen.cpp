// First by granules, which settles double buffers and each wave's private space, and by the range
// that each wave writes. The accesses that are left go into bitmaps of bytes, one wave after the
// other.
#include "simulator/observers/screen.h"

namespace ldsrace::observer {
namespace {

enum Use : uint8_t { Reads, Updates, Writes };

/// An atomic read is taken for a plain one, which errs on the safe side.
Use useOf(AccessKind kind) { return !writes(kind) ? Reads : isAtomic(kind) ? Updates : Writes; }

static_assert(!runtime::kindsConflict(AccessKind::Read, AccessKind::Read) &&
              !runtime::kindsConflict(AccessKind::AtomicWrite, AccessKind::AtomicWrite));

LDSRACE_INLINE void mark(const Record& record, uint64_t* bitmap) {
  // Merging its lanes into pieces pays only if the shape comes again.
  if (!record.shape->isShared()) {
    record.shape->forEachLane(record.start,
                              [=](Piece piece) { bitmap[piece.index] |= piece.bytes; });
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

LDSRACE_AVX2 bool Screen::findCandidates(std::span<const Record> records) {
  static_assert(maxWaves == sim::chunkLanes);
  std::array<uint64_t, maxWaves> touched{};
  alignas(64) std::array<uint32_t, maxWaves> writesBegin;
  alignas(64) std::array<uint32_t, maxWaves> writesEnd{};
  writesBegin.fill(UINT32_MAX);
  uint64_t written = 0;
  uint64_t notOnlyAtomically = 0;
  auto touch = [&](const Record& record) {
    const uint64_t here = granules.of(record);
    touched[record.wave] |= here;
    notOnlyAtomically |= isAtomic(record.kind) ? 0 : here;
    nearWrites.push_back(&record);
    return here;
  };
  nearWrites.clear();
  for (const Record& record : records)
    if (writes(record.kind) && record.touchesLds()) {
      written |= touch(record);
      writesBegin[record.wave] = std::min(writesBegin[record.wave], record.start);
      writesEnd[record.wave] = std::max(writesEnd[record.wave], record.end());
    }
  const auto begins = std::bit_cast<sim::Chunk>(writesBegin);
  const auto ends = std::bit_cast<sim::Chunk>(writesEnd);
  const uint32_t firstWritten = __builtin_reduce_min(begins);
  const uint32_t beyondWritten = __builtin_reduce_max(ends);
  for (const Record& record : records)
    if (!writes(record.kind) && record.start < beyondWritten && record.touchesLds() &&
        record.end() > firstWritten)
      touch(record);
  uint64_t seen = 0;
  uint64_t shared = 0;
  for (const uint64_t ofWave : touched) {
    shared |= seen & ofWave;
    seen |= ofWave;
  }
  const uint64_t contested = shared & written & notOnlyAtomically;
  if (contested == 0)
    return false;

  bool anyMeets = false;
  for (const Record& record : llvm::make_pointee_range(nearWrites)) {
    if ((granules.of(record) & contested) == 0)
      continue;
    const bool meetsOthersWrites =
        (sim::toMask((begins < record.end()) & (ends > record.start)) & ~(1U << record.wave)) != 0;
    anyMeets |= meetsOthersWrites;
    if (meetsOthersWrites || writes(record.kind))
      candidates[record.wave].push_back(&record);
  }
  return anyMeets;
}

LDSRACE_AVX2 uint64_t Screen::addWave(std::span<const Record* const> records, Words& used) {
  Words words;
  for (const Record* record : records) {
    mark(*record, own[useOf(record->kind)].data());
    words.add({record->start / 64, record->end() / 64 + 1});
  }
  used.add(words);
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

uint64_t Screen::findConflicts(std::span<const Record> records) {
  uint64_t conflicts = 0;
  if (findCandidates(records)) {
    Words used;
    for (const auto& ofWave : candidates)
      if (!ofWave.empty())
        conflicts |= addWave(ofWave, used);
    for (std::vector<uint64_t>* bitmap : {&againstReads, &againstUpdates})
      std::fill(bitmap->begin() + used.begin, bitmap->begin() + used.end, 0);
  }
  for (auto& ofWave : candidates)
    ofWave.clear();
  return conflicts;
}

} // namespace ldsrace::observer
