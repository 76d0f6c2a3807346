#include "simulator/observers/shapes.h"

#include <utility>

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

LDSRACE_AVX2 void Shape::findPieces() {
  // All zero between calls. It has room for an access that only begins in range.
  thread_local std::vector<uint64_t> covered(sim::device::ldsBytes / 64 + 2);
  uint64_t* const bitmap = covered.data();
  const uint64_t bytes = (uint64_t{1} << bytesPerLane) - 1;
  uint64_t overlap = 0;
  std::array<uint32_t, 2 * sim::laneCount> indices;
  size_t count = 0;
  // Without a branch, which addresses that depend on data would have mispredicted.
  auto add = [&](uint32_t index, uint64_t part) {
    const uint64_t before = bitmap[index];
    indices[count] = index;
    count += before == 0;
    overlap |= before & part;
    bitmap[index] = before | part;
  };
  for (const unsigned lane : LanesOf(lanes)) {
    const uint32_t shift = offsets[lane] % 64;
    add(offsets[lane] / 64, bytes << shift);
    if (shift + bytesPerLane > 64) [[unlikely]]
      add(offsets[lane] / 64 + 1, bytes >> (64 - shift));
  }
  cachedPieces.resize(count);
  for (size_t piece = 0; piece < count; ++piece)
    cachedPieces[piece] = {std::exchange(bitmap[indices[piece]], 0), indices[piece]};
  cachedOverlap = overlap != 0;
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
  if (!known || !known->matches(addresses, lanes, bytes))
    known = &storage[used++];
  return *known;
}

void Shapes::clear() {
  byHash = {};
  used = 0;
}

} // namespace ldsrace::observer
