// The LDS bytes that each wave touches in one execution of an instruction.
#pragma once

#include "waitcheck/graph.h"
#include "waitcheck/thread_values.h"

#include <deque>

namespace ldsrace::waitcheck {

enum class Waves : uint8_t { Same, Different };
enum class Overlap : uint8_t { None, Possible, Certain };

/// Footprint 0 is empty.
class Footprints {
public:
  /// An address with more doubt than this may be anywhere.
  static constexpr uint32_t maxDoubt = (1 << 20) - 1;

  explicit Footprints(ThreadValues& values) : values(values) {}

  /// `activity` is 1 in the threads that take part. If it is not exact, all do.
  FootprintId add(const isa::LdsAccess& access, ThreadValue address, ThreadValue activity,
                  WaveSet waves, bool mayBeOutsideLds);
  /// The part of a footprint that some waves touch.
  FootprintId partOf(FootprintId id, WaveSet waves);
  /// The waves that have a lane in it.
  [[nodiscard]] WaveSet wavesOf(FootprintId id) const { return footprints[id].layout->activeWaves; }
  /// Forgets the footprints, and keeps the layouts that they shared.
  void clear() { footprints.resize(1); }
  [[nodiscard]] size_t bytesUsed() const { return spanCount * sizeof(Span); }

  /// Footprints whose bounds do not meet do not overlap.
  [[nodiscard]] Bounds boundsOf(FootprintId id) const {
    const Footprint& footprint = footprints[id];
    if (footprint.input != 0 || footprint.wraps())
      return {INT32_MIN, INT32_MAX};
    return {static_cast<int32_t>(footprint.begin), static_cast<int32_t>(footprint.end)};
  }
  [[nodiscard]] bool isExact(FootprintId id) const {
    return footprints[id].input == 0 && footprints[id].hasExactOffsets();
  }
  [[nodiscard]] Overlap overlap(FootprintId a, FootprintId b, Waves waves) const {
    return compare(footprints[a], footprints[b], waves);
  }

  /// The most threads with which no access that starts within `ldsBytes` runs past them.
  [[nodiscard]] unsigned threadsThatFit(uint32_t ldsBytes) const;
  /// The waves whose first lane is sure to go on from within `ldsBytes` to past them.
  [[nodiscard]] WaveSet wavesThatOverrun(FootprintId id, uint32_t ldsBytes) const;

private:
  struct Span {
    int64_t begin;
    int64_t end;
    unsigned wave;
  };

  /// A footprint, but for where it starts.
  struct Layout {
    std::vector<Span> spans; ///< In order of `begin`.
    int64_t longestSpan = 0;
    int64_t end = 0;
    ThreadValue address;
    ThreadValue activity;
    uint8_t bytes = 0;
    uint8_t laneStride = 0;
    WaveSet waves = 0;
    WaveSet activeWaves = 0;
  };

  struct Footprint {
    int64_t begin = 0;
    int64_t end = 0;
    uint16_t input = 0; ///< What all its addresses are relative to, as in ThreadValue.
    bool mayBeOutsideLds = false;
    bool mayBeMasked = false; ///< Its layout then has all lanes.
    const Layout* layout = nullptr;
    std::array<int64_t, 2> starts{};

    [[nodiscard]] bool hasExactOffsets() const {
      return !mayBeOutsideLds && layout->address.isExact();
    }
    [[nodiscard]] bool wraps() const { return begin < INT32_MIN || end > INT32_MAX; }
    [[nodiscard]] bool straddles(uint32_t address) const {
      return input == 0 && !wraps() && begin < address && end > address && hasExactOffsets();
    }
  };

  /// `layout` need have no spans yet, nor what follows from them.
  FootprintId add(Footprint footprint, Layout layout);
  void addSpans(Layout& layout);
  void forEachActive(const Layout& layout, auto visit) const;
  static Overlap compare(const Footprint& a, const Footprint& b, Waves waves);

  ThreadValues& values;
  std::deque<Layout> layouts;
  using LayoutKey = std::tuple<uint32_t, uint32_t, uint32_t, uint64_t>;
  llvm::DenseMap<LayoutKey, const Layout*> layoutOf;
  LayoutKey lastKey;
  const Layout* lastLayout = nullptr;
  size_t spanCount = 0;
  std::vector<Footprint> footprints{1};
};

} // namespace ldsrace::waitcheck
