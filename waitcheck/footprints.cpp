#include "waitcheck/footprints.h"

#include <llvm/ADT/Sequence.h>

namespace ldsrace::waitcheck {

FootprintId Footprints::add(const isa::LdsAccess& access, ThreadValue address, ThreadValue activity,
                            WaveSet waves, bool mayBeOutsideLds) {
  // An unknown address may be negative, and so its offset says nothing.
  bool isAnywhere = address.doubt > maxDoubt || access.kind == isa::LdsAccess::Kind::Unknown;
  if (isAnywhere)
    address = {0, 0, maxDoubt};
  bool mayBeMasked = !activity.isExact();
  if (mayBeMasked)
    activity = ThreadValue::constant(1);
  auto start = [&](unsigned index) {
    return isAnywhere ? 0 : static_cast<int32_t>(address.base + access.offsets[index]);
  };
  auto [low, high] = std::minmax({start(0), start(access.offsetCount == 2 ? 1 : 0)});
  return add({.input = address.input,
              .mayBeOutsideLds = mayBeOutsideLds,
              .mayBeMasked = mayBeMasked,
              .starts = {low, high}},
             {.address = {0, address.pattern, address.doubt},
              .activity = activity,
              .bytes = access.bytes,
              .laneStride = isAnywhere ? uint8_t{0} : access.laneStride,
              .waves = waves});
}

FootprintId Footprints::partOf(FootprintId id, WaveSet waves) {
  const Layout& whole = *footprints[id].layout;
  return add(footprints[id], {.address = whole.address,
                              .activity = whole.activity,
                              .bytes = whole.bytes,
                              .laneStride = whole.laneStride,
                              .waves = static_cast<WaveSet>(whole.waves & waves)});
}

FootprintId Footprints::add(Footprint footprint, Layout layout) {
  uint64_t shape = uint64_t{layout.waves} << 24 | layout.activity.base << 16 |
                   layout.laneStride << 8 | layout.bytes;
  LayoutKey key{layout.address.pattern, layout.address.doubt, layout.activity.pattern, shape};
  // Accesses in a row mostly differ only in their offsets.
  if (!lastLayout || key != lastKey) {
    const Layout*& entry = layoutOf[key];
    if (!entry) {
      addSpans(layout);
      entry = &layouts.emplace_back(std::move(layout));
    }
    lastKey = key;
    lastLayout = entry;
  }
  const Layout* known = lastLayout;
  if (known->spans.empty())
    return 0;
  footprint.layout = known;
  footprint.begin = footprint.starts[0] + known->spans.front().begin;
  footprint.end = footprint.starts[1] + known->end;
  footprints.push_back(footprint);
  return footprints.size() - 1;
}

void Footprints::forEachActive(const Layout& layout, auto visit) const {
  llvm::ArrayRef<uint32_t> offsets = values.patternOf(layout.address);
  llvm::ArrayRef<uint32_t> isActive = values.patternOf(layout.activity);
  for (unsigned thread = 0; thread < offsets.size(); ++thread)
    if (((layout.waves >> (thread / Workgroup::waveSize)) & 1) != 0 &&
        layout.activity.base + isActive[thread] != 0)
      visit(thread, int64_t{static_cast<int32_t>(offsets[thread])});
}

void Footprints::addSpans(Layout& layout) {
  std::vector<Span> perThread;
  forEachActive(layout, [&](unsigned thread, int64_t offset) {
    int64_t begin = offset + layout.laneStride * (thread % Workgroup::waveSize);
    perThread.push_back(
        {begin, begin + layout.bytes + layout.address.doubt, thread / Workgroup::waveSize});
  });
  std::ranges::sort(perThread, {}, &Span::begin);
  std::array<std::optional<size_t>, Workgroup::maxThreads / Workgroup::waveSize> lastOfWave;
  for (const Span& span : perThread) {
    std::optional<size_t>& last = lastOfWave[span.wave];
    if (!last || layout.spans[*last].end < span.begin) {
      last = layout.spans.size();
      layout.spans.push_back(span);
    }
    layout.spans[*last].end = layout.end = span.end;
    layout.activeWaves |= 1 << span.wave;
    layout.longestSpan = std::max(layout.longestSpan, span.end - layout.spans[*last].begin);
  }
  spanCount += layout.spans.size();
}

Overlap Footprints::compare(const Footprint& a, const Footprint& b, Waves waves) {
  if (a.input != b.input)
    return waves == Waves::Same ||
                   std::popcount<WaveSet>(a.layout->activeWaves | b.layout->activeWaves) > 1
               ? Overlap::Possible
               : Overlap::None;
  const Layout& few = *a.layout;
  const Layout& many = *b.layout;
  if (few.spans.size() > many.spans.size())
    return compare(b, a, waves);
  auto meets = [&](int64_t shift) {
    for (const Span& span : few.spans) {
      int64_t begin = span.begin + shift;
      auto other = std::ranges::upper_bound(many.spans, begin - many.longestSpan, {}, &Span::begin);
      for (; other != many.spans.end() && other->begin < span.end + shift; ++other)
        if (other->end > begin && (other->wave == span.wave) == (waves == Waves::Same))
          return true;
    }
    return false;
  };
  // Addresses have 32 bits, and these sums do not.
  auto meetsInAnyTurn = [&](int64_t shift) {
    int64_t turns = a.wraps() || b.wraps() ? 2 : 0;
    return llvm::any_of(llvm::seq_inclusive(-turns, turns),
                        [&](int64_t turn) { return meets(shift + turn * (int64_t{1} << 32)); });
  };
  for (unsigned i = a.starts[0] == a.starts[1] ? 1 : 0; i < 2; ++i)
    for (unsigned j = b.starts[0] == b.starts[1] ? 1 : 0; j < 2; ++j)
      if (meetsInAnyTurn(a.starts[i] - b.starts[j]))
        return a.hasExactOffsets() && b.hasExactOffsets() ? Overlap::Certain : Overlap::Possible;
  return Overlap::None;
}

unsigned Footprints::threadsThatFit(uint32_t ldsBytes) const {
  unsigned threads = values.threadCount();
  for (const Footprint& footprint : llvm::ArrayRef(footprints).drop_front())
    if (footprint.straddles(ldsBytes))
      forEachActive(*footprint.layout, [&](unsigned thread, int64_t offset) {
        if (thread != 0 && footprint.starts[1] + offset >= ldsBytes)
          threads = std::min(threads, thread);
      });
  return threads;
}

WaveSet Footprints::wavesThatOverrun(FootprintId id, uint32_t ldsBytes) const {
  const Footprint& footprint = footprints[id];
  if (!footprint.straddles(ldsBytes) || footprint.mayBeMasked)
    return 0;
  WaveSet waves = 0;
  bool hasBeenWithin = false;
  forEachActive(*footprint.layout, [&](unsigned thread, int64_t offset) {
    if (thread % Workgroup::waveSize != 0)
      return;
    if (int64_t address = footprint.starts[1] + offset; address < ldsBytes)
      hasBeenWithin |= address >= 0;
    else if (hasBeenWithin)
      waves |= 1 << (thread / Workgroup::waveSize);
  });
  return waves;
}

} // namespace ldsrace::waitcheck
