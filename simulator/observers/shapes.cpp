#include "simulator/observers/shapes.h"

#include <llvm/Support/xxhash.h>

namespace ldsrace::observer {

LDSRACE_AVX2 void Shape::assign(Addresses addresses, LaneMask active, uint32_t size) {
  sim::Row row;
  std::ranges::copy(addresses, row.lanes.begin());
  sim::fillLanes(row, ~active, addresses[sim::firstLane(active)]);
  sim::Chunk least = row.chunk(0);
  sim::Chunk most = least;
  for (unsigned chunk = 1; chunk < sim::chunkCount; ++chunk) {
    least = __builtin_elementwise_min(least, row.chunk(chunk));
    most = __builtin_elementwise_max(most, row.chunk(chunk));
  }
  const uint32_t lowest = __builtin_reduce_min(least);
  offsets = {};
  sim::setLanes(offsets, active, [&](unsigned chunk) { return row.chunk(chunk) - lowest; });
  lanes = active;
  extent = uint64_t{__builtin_reduce_max(most) - lowest} + size;
  bytesPerLane = size;
  lowestLane = sim::firstLane(
      active & sim::lanesWhere([&](unsigned chunk) { return offsets.chunk(chunk) == 0; }));
  cachedPieces.clear();
}

void Shape::findPieces() {
  // All zero between calls. It has room for an access that only begins in range.
  thread_local std::vector<uint64_t> covered(sim::device::ldsBytes / 64 + 2);
  uint64_t* const bitmap = covered.data();
  const uint64_t bytes = (uint64_t{1} << bytesPerLane) - 1;
  uint64_t overlap = 0;
  auto add = [&](uint32_t index, uint64_t part) {
    if (bitmap[index] == 0)
      cachedPieces.push_back({.index = index});
    overlap |= bitmap[index] & part;
    bitmap[index] |= part;
  };
  for (const unsigned lane : LanesOf(lanes)) {
    const uint32_t shift = offsets[lane] % 64;
    add(offsets[lane] / 64, bytes << shift);
    if (shift + bytesPerLane > 64)
      add(offsets[lane] / 64 + 1, bytes >> (64 - shift));
  }
  for (Piece& piece : cachedPieces)
    piece.bytes = std::exchange(bitmap[piece.index], 0);
  cachedOverlap = overlap != 0;
}

LDSRACE_AVX2 Shape& Shapes::intern(Addresses addresses, LaneMask lanes, uint32_t bytes) {
  if (used == storage.size())
    storage.emplace_back();
  Shape& fresh = storage[used];
  fresh.assign(addresses, lanes, bytes);
  const uint64_t hash =
      llvm::xxh3_64bits({reinterpret_cast<const uint8_t*>(&fresh.offsets), sizeof(sim::Row)});
  // DenseMap reserves the highest keys.
  Shape*& known = byHash[(hash + lanes * 0x9e3779b97f4a7c15 + uint64_t{bytes} * 2) / 2];
  if (!known || !known->matches(addresses, lanes, bytes))
    known = &storage[used++];
  return *known;
}

void Shapes::clear() {
  recent = {};
  byHash.clear();
  used = 0;
}

} // namespace ldsrace::observer
