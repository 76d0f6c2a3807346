// First by granules, which settles double buffers and each wave's private space. The accesses to
// granules that waves share then go through bitmaps of bytes, one wave after the other.
#include "simulator/observers/screen.h"

namespace ldsrace::observer {
namespace {

constexpr bool conflict(AccessKind first, AccessKind second) {
  auto cell = [](AccessKind kind) { return runtime::Cell(0, kind, 0, 0, 0).withBytes(1); };
  return cell(first).conflictsWith(cell(second));
}

/// Calls `visit(index, bytes)` for each 64 bytes that the access touches, perhaps twice.
template <class Visit>
LDSRACE_INLINE void forEachPiece(const Record& record, Visit visit) {
  const uint32_t first = record.start / 64;
  const uint32_t shift = record.start % 64;
  for (const Piece& piece : record.shape->pieces()) {
    visit(first + piece.index, piece.bytes << shift);
    if (shift != 0)
      visit(first + piece.index + 1, piece.bytes >> (64 - shift));
  }
}

} // namespace

void Screen::reset(uint32_t ldsBytes) {
  granules = Granules(ldsBytes);
  marks.resize((ldsBytes + Granules::overhang) / 64 + 2);
}

bool Screen::conflictsWithMarks(const Record& record) const {
  // A write conflicts with all that a read or an atomic does. An atomic read is taken for a plain
  // one, which errs on the safe side.
  const uint64_t asRead = record.kind != AccessKind::AtomicWrite ? ~uint64_t{0} : 0;
  const uint64_t asAtomic = writes(record.kind) ? ~uint64_t{0} : 0;
  uint64_t clash = 0;
  forEachPiece(record, [&](uint32_t index, uint64_t bytes) {
    clash |=
        bytes & ((marks[index].againstReads & asRead) | (marks[index].againstAtomics & asAtomic));
  });
  return clash != 0;
}

void Screen::mark(const Record& record) {
  const uint64_t reads = conflict(record.kind, AccessKind::Read) ? ~uint64_t{0} : 0;
  const uint64_t atomics = conflict(record.kind, AccessKind::AtomicWrite) ? ~uint64_t{0} : 0;
  forEachPiece(record, [&](uint32_t index, uint64_t bytes) {
    marks[index].againstReads |= bytes & reads;
    marks[index].againstAtomics |= bytes & atomics;
  });
}

LDSRACE_AVX2 uint64_t Screen::findConflicts(std::span<const Record> records) {
  std::array<uint64_t, maxWaves> touched{};
  uint64_t written = 0;
  uint64_t notOnlyAtomically = 0;
  for (const Record& record : records) {
    if (!record.touchesLds())
      continue;
    const uint64_t own = granules.of(record);
    touched[record.wave] |= own;
    written |= writes(record.kind) ? own : 0;
    notOnlyAtomically |= isAtomic(record.kind) ? 0 : own;
  }
  uint64_t seen = 0;
  uint64_t shared = 0;
  for (const uint64_t own : touched) {
    shared |= seen & own;
    seen |= own;
  }
  const uint64_t contested = shared & written & notOnlyAtomically;
  if (contested == 0)
    return 0;

  uint32_t begin = UINT32_MAX;
  uint32_t end = 0;
  for (const Record& record : records)
    if (record.touchesLds() && (granules.of(record) & contested) != 0) {
      candidates[record.wave].push_back(&record);
      begin = std::min(begin, record.start);
      end = std::max(end, record.end());
    }
  uint64_t conflicts = 0;
  for (std::vector<const Record*>& ofWave : candidates) {
    for (const Record* record : ofWave)
      if (conflictsWithMarks(*record))
        conflicts |= granules.of(*record);
    for (const Record* record : ofWave)
      mark(*record);
    ofWave.clear();
  }
  std::fill(marks.begin() + begin / 64, marks.begin() + end / 64 + 1, Marks{});
  return conflicts;
}

} // namespace ldsrace::observer
