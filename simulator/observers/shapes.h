// The lanes of one LDS instruction almost always lie in the same way relative to each other, in
// every wave and every iteration. So an access is kept as a shape, which is stored once, and the
// address at which the shape starts.
#pragma once

#include "simulator/exec/lanes.h"
#include "simulator/observer.h"

#include <deque>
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

/// A bit for each of 64 bytes.
struct Piece {
  uint64_t bytes = 0;
  uint32_t index = 0;
};

struct Shape {
  /// Whether the access has this shape. If so, it starts at `addresses[lowestLane]`.
  [[nodiscard]] LDSRACE_INLINE bool matches(Addresses addresses, LaneMask active,
                                            uint32_t size) const {
    if (active != lanes || size != bytesPerLane)
      return false;
    const uint32_t start = addresses[lowestLane];
    auto difference = [&](unsigned chunk) {
      return sim::loadUnaligned<sim::Chunk>(&addresses[chunk * sim::chunkLanes]) - start -
             offsets.chunk(chunk);
    };
    if (lanes == sim::allLanes)
      return __builtin_reduce_or(difference(0) | difference(1) | difference(2) | difference(3)) ==
             0;
    return (sim::lanesWhere([&](unsigned chunk) { return difference(chunk) != 0; }) & lanes) == 0;
  }

  void assign(Addresses addresses, LaneMask active, uint32_t size);

  [[nodiscard]] bool isOneAddress() const { return extent == bytesPerLane; }

  // These two need an extent that fits in LDS.

  /// The bytes that it covers, in no order.
  const std::vector<Piece>& pieces() {
    if (cachedPieces.empty())
      findPieces();
    return cachedPieces;
  }
  bool lanesOverlap() {
    pieces();
    return cachedOverlap;
  }

  /// From the lowest address. Zero for lanes that take no part.
  sim::Row offsets;
  LaneMask lanes = 0;
  uint64_t extent = 0;
  uint32_t bytesPerLane = 0;
  uint32_t lowestLane = 0;
  uint32_t number = 0;

private:
  void findPieces();

  bool cachedOverlap = false;
  std::vector<Piece> cachedPieces;
};

/// For one thread at a time.
class Shapes {
public:
  /// `lanes` is not empty.
  Shape& intern(Addresses addresses, LaneMask lanes, uint32_t bytes);

  /// A shape from before `clear` is still there, but is free or has become another.
  [[nodiscard]] bool holds(const Shape& shape) const { return shape.number < used; }
  [[nodiscard]] size_t size() const { return used; }
  void clear();

private:
  static constexpr unsigned hashBits = 12;

  /// A collision only has a shape stored twice.
  std::array<Shape*, 1 << hashBits> byHash{};
  std::deque<Shape> storage;
  size_t used = 0;
};

} // namespace ldsrace::observer
