#include "simulator/observers/shapes.h"

#include <utility>

namespace ldsrace::observer {

/// Most shapes are aligned, so that lanes overlap only if they share a slot of `bytesPerLane`
/// bytes. Each lane writes its number into its slot, and finds a higher one there afterwards if it
/// shares it.
LDSRACE_AVX2 void Shape::findOverlap() {
  constexpr uint32_t mostSlots = 16384;
  const unsigned shift = std::countr_zero(bytesPerLane);
  if (extent >> shift > mostSlots || !isAligned()) {
    findPieces();
    return;
  }
  sim::Row slots;
  sim::setLanes(slots, sim::allLanes, [&](unsigned chunk) {
    const sim::Chunk spare = sim::chunkLaneIds + (mostSlots + chunk * sim::chunkLanes);
    return sim::toTruth(sim::chunkOf(lanes, chunk)) ? offsets.chunk(chunk) >> shift : spare;
  });
  std::array<uint8_t, mostSlots + sim::laneCount> owners;
  forEachLaneInTurn([&](unsigned lane) { owners[slots[lane]] = lane; });
  unsigned sum = 0;
  forEachLaneInTurn([&](unsigned lane) { sum += owners[slots[lane]]; });
  overlap = sum == sim::laneCount * (sim::laneCount - 1) / 2 ? Overlap::None : Overlap::Some;
}

LDSRACE_AVX2 void Shape::findPieces() {
  // All zero between calls. It has room for an access that only begins in range.
  thread_local std::vector<uint64_t> covered(sim::device::ldsBytes / 64 + 2);
  uint64_t* const bitmap = covered.data();
  uint64_t twice = 0;
  std::array<uint32_t, 2 * sim::laneCount> indices;
  size_t count = 0;
  // Without a branch, which addresses that depend on data would have mispredicted.
  forEachLane(0, [&](Piece piece) {
    const uint64_t before = bitmap[piece.index];
    indices[count] = piece.index;
    count += before == 0;
    twice |= before & piece.bytes;
    bitmap[piece.index] = before | piece.bytes;
  });
  cachedPieces.resize_for_overwrite(count);
  Piece* const found = cachedPieces.data();
  for (size_t piece = 0; piece < count; ++piece)
    found[piece] = {std::exchange(bitmap[indices[piece]], 0), indices[piece]};
  overlap = twice != 0 ? Overlap::Some : Overlap::None;
}

LDSRACE_AVX2 Shape& Shapes::addShared(Addresses addresses, LaneMask lanes, uint32_t bytes) {
  if (used == storage.size())
    storage.emplace_back().number = used;
  Shape& fresh = storage[used++];
  fresh.assign(addresses, lanes, bytes);
  return fresh;
}

void Shapes::addUnshared() { unshared.push_back(std::make_unique<Shape>()); }

void Shapes::clear() {
  byHash = {};
  used = unsharedUsed = 0;
}

} // namespace ldsrace::observer
