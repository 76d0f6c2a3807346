// The lanes of one LDS instruction almost always lie in the same way relative to each other, in
// every wave and every iteration. So an access is kept as a shape, which is stored once, and the
// address at which the shape starts. Where addresses or lanes depend on data, it gets a shape of
// its own, which lasts until the next barrier.
#pragma once

#include "simulator/exec/lanes.h"

#include <llvm/ADT/SmallVector.h>

#include <deque>
#include <memory>
#include <span>
#include <vector>

/// For code that works on whole rows. The simulator needs AVX2 too.
#define LDSRACE_AVX2 [[gnu::target("avx2,bmi,bmi2,lzcnt,popcnt")]]
#define LDSRACE_AVX512                                                                             \
  [[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2,lzcnt,popcnt"),                       \
    clang::min_vector_width(512)]]

namespace ldsrace::observer {

using sim::LaneMask;
using sim::LanesOf;
using Addresses = std::span<const uint32_t, sim::laneCount>;

LDSRACE_INLINE sim::Chunk chunkOf(Addresses addresses, unsigned chunk) {
  return sim::loadUnaligned<sim::Chunk>(&addresses[chunk * sim::chunkLanes]);
}

/// A bit for each of 64 bytes.
struct Piece {
  uint64_t bytes;
  uint32_t index;
};

/// For a body that picks its own address. Unrolled fully, it would become vector code that moves
/// each lane in and out of a register.
template <class Body>
LDSRACE_INLINE void forEachLaneInTurn(Body body) {
#pragma clang loop vectorize(disable) unroll_count(8)
  for (unsigned lane = 0; lane < sim::laneCount; ++lane)
    body(lane);
}

struct Shape {
  /// Whether an access with its lanes and size has this shape. If so, it starts at
  /// `addresses[lowestLane]`.
  [[nodiscard]] LDSRACE_INLINE bool fits(Addresses addresses) const {
    const uint32_t start = addresses[lowestLane];
    auto difference = [&](unsigned chunk) {
      return chunkOf(addresses, chunk) - start - offsets.chunk(chunk);
    };
    if (lanes == sim::allLanes)
      return __builtin_reduce_or(difference(0) | difference(1) | difference(2) | difference(3)) ==
             0;
    return (sim::lanesWhere([&](unsigned chunk) { return difference(chunk) != 0; }) & lanes) == 0;
  }

  [[nodiscard]] LDSRACE_INLINE bool matches(Addresses addresses, LaneMask active,
                                            uint32_t size) const {
    return active == lanes && size == bytesPerLane && fits(addresses);
  }

  /// Addresses on both sides of zero have a shape with a vast extent, and that also fits the same
  /// addresses once an offset has moved them all to one side.
  [[nodiscard]] bool wrapsAround(Addresses addresses) const {
    return addresses[lowestLane] + extent - bytesPerLane > UINT32_MAX;
  }

  LDSRACE_INLINE void assign(Addresses addresses, LaneMask active, uint32_t size) {
    lanes = active;
    bytesPerLane = size;
    cachedPieces.clear();
    if (ascend(addresses, size))
      assignAscending(addresses);
    else
      assignAny(addresses);
  }

  [[nodiscard]] bool isOneAddress() const { return extent == bytesPerLane; }
  /// Its size is a power of two that divides each offset.
  [[nodiscard]] LDSRACE_INLINE bool isAligned() const {
    const sim::Chunk any =
        offsets.chunk(0) | offsets.chunk(1) | offsets.chunk(2) | offsets.chunk(3);
    return std::has_single_bit(bytesPerLane) && sim::allEqual(any & (bytesPerLane - 1), 0);
  }
  [[nodiscard]] bool isShared() const { return number != UINT32_MAX; }
  [[nodiscard]] bool hasLanesKnownApart() const { return overlap == Overlap::None; }

  // These three need an extent that fits in LDS.

  /// Calls `add` with a `Piece` or two for each lane, as if the shape began at `start`.
  template <class Add>
  LDSRACE_INLINE void forEachLane(uint32_t start, Add add) const {
    const uint32_t size = bytesPerLane;
    const uint64_t bytes = (uint64_t{1} << size) - 1;
    for (const unsigned lane : LanesOf(lanes)) {
      const uint32_t address = start + offsets[lane];
      add(Piece{bytes << address % 64, address / 64});
      if (address % 64 + size > 64) [[unlikely]]
        add(Piece{bytes >> (64 - address % 64), address / 64 + 1});
    }
  }
  /// The bytes that it covers, in no order.
  std::span<const Piece> pieces() {
    if (cachedPieces.empty())
      findPieces();
    return cachedPieces;
  }
  bool lanesOverlap() {
    if (overlap == Overlap::Unknown)
      findOverlap();
    return overlap == Overlap::Some;
  }

  /// From the lowest address. Lanes that take no part repeat the first that does.
  sim::Row offsets;
  LaneMask lanes = 0;
  uint64_t extent = 0;
  uint32_t bytesPerLane = 0;
  uint32_t lowestLane = 0;
  /// Its place among the shapes that are shared.
  uint32_t number = UINT32_MAX;

private:
  enum class Overlap : uint8_t { Unknown, None, Some };

  /// Whether each lane's bytes come a little after those of the lane before, also where a lane
  /// takes no part.
  LDSRACE_INLINE static bool ascend(Addresses addresses, uint32_t size) {
    sim::Chunk gaps = 0;
#pragma unroll
    for (unsigned chunk = 0; chunk < sim::chunkCount; ++chunk) {
      const sim::Chunk own = chunkOf(addresses, chunk);
      const sim::Chunk later =
          chunk + 1 < sim::chunkCount ? chunkOf(addresses, chunk + 1) : addresses.back() + size;
      gaps |= __builtin_shufflevector(own, later, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                                      16) -
              own - size;
    }
    constexpr uint32_t largeGaps = ~0U << 20;
    return sim::allEqual(gaps & largeGaps, 0);
  }

  LDSRACE_INLINE void assignAscending(Addresses addresses) {
    lowestLane = sim::firstLane(lanes);
    const uint32_t lowest = addresses[lowestLane];
    extent = uint64_t{addresses[std::bit_width(lanes) - 1] - lowest} + bytesPerLane;
    overlap = Overlap::None;
    const LaneMask active = lanes;
    sim::setLanes(offsets, sim::allLanes, [&](unsigned chunk) {
      return sim::toTruth(sim::chunkOf(active, chunk)) ? chunkOf(addresses, chunk) - lowest : 0;
    });
  }

  LDSRACE_INLINE void assignAny(Addresses addresses) {
    // Lanes that take no part stand in for the first that does.
    const LaneMask active = lanes;
    const sim::Chunk first = addresses[sim::firstLane(active)];
    std::array<sim::Chunk, sim::chunkCount> chunks;
    sim::Chunk least = first;
    sim::Chunk most = first;
#pragma unroll
    for (unsigned chunk = 0; chunk < sim::chunkCount; ++chunk) {
      chunks[chunk] = sim::toTruth(sim::chunkOf(active, chunk)) ? chunkOf(addresses, chunk) : first;
      least = __builtin_elementwise_min(least, chunks[chunk]);
      most = __builtin_elementwise_max(most, chunks[chunk]);
    }
    const uint32_t lowest = __builtin_reduce_min(least);
    sim::setLanes(offsets, sim::allLanes, [&](unsigned chunk) { return chunks[chunk] - lowest; });
    extent = uint64_t{__builtin_reduce_max(most) - lowest} + bytesPerLane;
    lowestLane = sim::firstLane(
        active & sim::lanesWhere([&](unsigned chunk) { return chunks[chunk] == lowest; }));
    overlap = Overlap::Unknown;
  }

  void findOverlap();
  void findPieces();

  Overlap overlap = Overlap::Unknown;
  llvm::SmallVector<Piece, 0> cachedPieces;
};

/// For one thread at a time.
class Shapes {
public:
  /// `lanes` is not empty. Unless the addresses ascend past zero, the shape starts at the lowest.
  LDSRACE_INLINE Shape& intern(Addresses addresses, LaneMask lanes, uint32_t bytes) {
    const uint32_t first = addresses[sim::firstLane(lanes)];
    sim::Chunk sum = 0;
#pragma unroll
    for (unsigned chunk = 0; chunk < sim::chunkCount; ++chunk)
      sum = sum * 33 +
            (sim::toTruth(sim::chunkOf(lanes, chunk)) ? chunkOf(addresses, chunk) - first : 0);
    const uint32_t mixed =
        __builtin_reduce_xor(sum * (sim::chunkLaneIds * 0x3c6ef372 + 0x9e3779b9));
    Shape*& known = byHash[(mixed + lanes * 31 + bytes) * 0x9e3779b97f4a7c15 >> (64 - hashBits)];
    if (!known || !known->matches(addresses, lanes, bytes) || known->wrapsAround(addresses))
      known = &addShared(addresses, lanes, bytes);
    return *known;
  }
  /// For the caller to assign.
  Shape& takeUnshared() {
    if (unsharedUsed == unshared.size()) [[unlikely]]
      addUnshared();
    return *unshared[unsharedUsed++];
  }

  /// A shape from before `clear` is still there, but is free or has become another.
  [[nodiscard]] bool shares(const Shape& shape) const { return shape.number < used; }
  [[nodiscard]] size_t sharedCount() const { return used; }
  [[nodiscard]] size_t size() const { return used + unsharedUsed; }
  void clearUnshared() { unsharedUsed = 0; }
  void clear();

private:
  static constexpr unsigned hashBits = 12;

  Shape& addShared(Addresses addresses, LaneMask lanes, uint32_t bytes);
  void addUnshared();

  /// A collision only has a shape stored twice.
  std::array<Shape*, 1 << hashBits> byHash{};
  std::deque<Shape> storage;
  size_t used = 0;
  std::vector<std::unique_ptr<Shape>> unshared;
  size_t unsharedUsed = 0;
};

} // namespace ldsrace::observer
