#include "simulator/observers/shapes.h"

#include <utility>

namespace ldsrace::observer {

/// Most shapes are aligned, so that lanes overlap only if they share a slot of `bytesPerLane`
/// bytes. Each lane writes its number into its slot, and one per slot finds it there afterwards.
LDSRACE_AVX2 void Shape::findOverlap() {
  std::array<uint8_t, 16384> owners;
  const unsigned shift = std::countr_zero(bytesPerLane);
  const sim::Chunk any = offsets.chunk(0) | offsets.chunk(1) | offsets.chunk(2) | offsets.chunk(3);
  if (extent >> shift > owners.size() || !std::has_single_bit(bytesPerLane) ||
      !sim::allEqual(any & (bytesPerLane - 1), 0)) {
    findPieces();
    return;
  }
  // Unrolled fully, these become vector code that moves each lane in and out of a register.
#pragma clang loop vectorize(disable) unroll_count(4)
  for (unsigned lane = 0; lane < sim::laneCount; ++lane)
    owners[offsets[lane] >> shift] = lane;
  int slotsUsed = 0;
#pragma clang loop vectorize(disable) unroll_count(4)
  for (unsigned lane = 0; lane < sim::laneCount; ++lane)
    slotsUsed += owners[offsets[lane] >> shift] == static_cast<uint8_t>(lane);
  overlap = slotsUsed == std::popcount(lanes) ? Overlap::None : Overlap::Some;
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

LDSRACE_AVX2 Shape& Shapes::intern(Addresses addresses, LaneMask lanes, uint32_t bytes) {
  if (used == storage.size())
    storage.emplace_back().number = used;
  Shape& fresh = storage[used];
  fresh.assign(addresses, lanes, bytes);
  sim::Chunk sum = 0;
  for (unsigned chunk = 0; chunk < sim::chunkCount; ++chunk)
    sum = sum * 31 + fresh.offsets.chunk(chunk);
  const uint32_t mixed = __builtin_reduce_xor(sum * (sim::chunkLaneIds * 0x3c6ef372 + 0x9e3779b9));
  Shape*& known = byHash[(mixed + lanes * 31 + bytes) * 0x9e3779b97f4a7c15 >> (64 - hashBits)];
  if (!known || known->lanes != lanes || known->bytesPerLane != bytes || !known->fits(addresses))
    known = &storage[used++];
  return *known;
}

void Shapes::addUnshared() { unshared.push_back(std::make_unique<Shape>()); }

void Shapes::clear() {
  byHash = {};
  used = unsharedUsed = 0;
}

} // namespace ldsrace::observer
