// The part of WorkgroupChecker that runs for every span and every access. Its usual paths call
// nothing, and build each note in its place: a copy would stall on the stores that made it.
#include "simulator/observers/workgroup_checker.h"

namespace ldsrace::observer {
namespace {

using Type = Record::Type;

/// A site whose `novelty` gets here stops looking for its shapes, and tries again at the second.
constexpr uint16_t erratic = 4096;
constexpr uint16_t anotherTry = 32768;
/// A shape that is found again takes away one.
constexpr uint16_t noveltyOfNewShape = 64;

/// `sc0 sc1`: the compiler sets both for system scope, and also for a volatile access.
constexpr uint32_t systemScope = 3;

LDSRACE_INLINE AccessKind kindOf(const sim::LdsAccess& access) {
  if (access.kind == sim::AccessKind::Atomic)
    return AccessKind::AtomicWrite;
  const bool isRead = access.kind == sim::AccessKind::Read;
  if (access.scope != 0 && access.scope != systemScope && access.bytesPerLane <= widestAtomic)
    return isRead ? AccessKind::AtomicRead : AccessKind::AtomicWrite;
  return isRead ? AccessKind::Read : AccessKind::Write;
}

LDSRACE_INLINE Record secondPartOf(Record record, const sim::LdsAccess& access) {
  record.start += access.offsets[1] - access.offsets[0];
  record.part = 1;
  return record;
}

} // namespace

LDSRACE_INLINE void WorkgroupChecker::enter(uint32_t index, Span& span, WaitState after,
                                            LaneMask exec, sim::Choice choice) {
  Wave& wave = waves[index];
  // With no load to wait for, a span that only computes changes nothing but the path.
  wave.path.add({span.key, exec, choice},
                /*isOpen=*/after == WaitState::Idle && wave.granulesInFlight == 0);
  wave.span = &span;
  wave.waitState = after;
  span.lanes[index] = exec;
  wave.ldsSite = span.ldsSites.data();
  wave.issued += span.vectorMemoryCount;
  const PerQueue issues = span.issues;
  wave.lgkmOutstanding = __builtin_elementwise_min(wave.lgkmOutstanding + issues, span.mostLeft);
  wave.lgkmIssued += issues;
}

[[gnu::noinline]] LDSRACE_AVX2 void WorkgroupChecker::beginUnusualSpan(uint32_t index,
                                                                       const sim::CodeSpan& key,
                                                                       LaneMask exec,
                                                                       sim::Choice choice) {
  Wave& wave = waves[index];
  Span& span = spans.of(key);
  if (!wave.loadsInFlight.empty() && wave.loadsInFlight.front().position + span.vmcnt < wave.issued)
    retire(index, wave.issued - span.vmcnt);
  wave.path.makeRoom();
  if (const WaitState after = WaitStates::shortcut(span, wave.waitState);
      after != WaitState::Unknown) {
    enter(index, span, after, exec, choice);
    return;
  }
  const WaitStates::Passage& passage = waitStates.follow(wave.waitState, span);
  const LaneMask stillLoading = passage.reissues ? span.lanes[index] : 0;
  enter(index, span, passage.after, exec, choice);
  span.lanes[index] |= stillLoading;
  reportHazards(index, passage.hazards, exec);
}

LDSRACE_INLINE void WorkgroupChecker::beginSpan(uint32_t index, const sim::CodeSpan& key,
                                                LaneMask exec, sim::Choice choice) {
  const Wave& wave = waves[index];
  Span* span = spans.recent(key);
  const WaitState after = span ? WaitStates::shortcut(*span, wave.waitState) : WaitState::Unknown;
  if (after != WaitState::Unknown && wave.granulesInFlight == 0 && wave.path.hasRoom()) [[likely]]
    enter(index, *span, after, exec, choice);
  else
    beginUnusualSpan(index, key, exec, choice);
}

/// Null unless the access has the shape that its site had last time.
LDSRACE_INLINE Shape* WorkgroupChecker::guessedShape(uint32_t index, const Span::LdsSite& site,
                                                     const sim::LdsAccess& access) const {
  Shape* guess = site.guesses[index];
  if (!guess || guess->lanes != access.lanes || guess->bytesPerLane != access.bytesPerLane)
    return nullptr;
  return site.repeats || (shapes.shares(*guess) && guess->fits(access.addresses)) ? guess : nullptr;
}

LDSRACE_INLINE Shape& WorkgroupChecker::shapeOf(uint32_t index, Span::LdsSite& site,
                                                const sim::LdsAccess& access) {
  if (Shape* shape = guessedShape(index, site, access))
    return *shape;
  Shape*& guess = site.guesses[index];
  if (!guess) [[unlikely]]
    noteSites(index, site);
  if (site.novelty < erratic) {
    const size_t before = shapes.sharedCount();
    guess = &shapes.intern(access.addresses, access.lanes, access.bytesPerLane);
    if (shapes.sharedCount() != before)
      site.novelty += noveltyOfNewShape;
    else if (site.novelty != 0)
      --site.novelty;
    return *guess;
  }
  if (++site.novelty == anotherTry)
    site.novelty = erratic / 2;
  guess = &shapes.takeUnshared();
  guess->assign(access.addresses, access.lanes, access.bytesPerLane);
  return *guess;
}

/// For the first of the instruction's addresses.
LDSRACE_INLINE Record WorkgroupChecker::recordOf(uint32_t index, const Span::LdsSite& site,
                                                 const sim::LdsAccess& access, AccessKind kind,
                                                 Shape& shape) const {
  const Wave& wave = waves[index];
  return {.shape = &shape,
          .position = kind == AccessKind::LoadToLds ? wave.issued - wave.span->vectorMemoryCount
                                                    : wave.path.end() - 1,
          .start = access.addresses[shape.lowestLane] + access.offsets[0],
          .site = site.address,
          .number = wave.lgkmIssued[site.queue] - site.fromEnd,
          .kind = kind,
          .wave = static_cast<uint8_t>(index),
          .isVolatile = access.scope == systemScope,
          .swaps = kind == AccessKind::AtomicWrite && access.swaps,
          .queue = site.queue};
}

LDSRACE_INLINE bool WorkgroupChecker::addIfHarmless(uint32_t index, const Span::LdsSite& site,
                                                    const sim::LdsAccess& access, AccessKind kind,
                                                    Shape& shape) {
  if (waves[index].granulesInFlight != 0 || kind == AccessKind::LoadToLds ||
      !records.hasRoomFor(2) || (kind == AccessKind::Write && !shape.hasLanesKnownApart()))
    return false;
  const Record first = recordOf(index, site, access, kind, shape);
  const Record second = secondPartOf(first, access);
  const bool hasSecond = access.offsetCount == 2;
  if (std::max(first.start, hasSecond ? second.start : 0) + shape.extent > group.ldsBytes)
    return false;
  noteIfWrite(first);
  records.addInRoom(first);
  if (hasSecond) {
    noteIfWrite(second);
    records.addInRoom(second);
  }
  return true;
}

[[gnu::noinline]] void WorkgroupChecker::addAndCheck(uint32_t index, const Span::LdsSite& site,
                                                     const sim::LdsAccess& access, AccessKind kind,
                                                     Shape& shape) {
  const Record first = recordOf(index, site, access, kind, shape);
  for (uint32_t part = 0; part < access.offsetCount; ++part) {
    records.add(part == 0 ? first : secondPartOf(first, access));
    checkAccess(access);
  }
}

LDSRACE_INLINE bool WorkgroupChecker::noteIfUsual(sim::Site at, const sim::LdsAccess& access,
                                                  AccessKind kind) {
  Span::LdsSite*& site = waves[at.wave].ldsSite;
  Shape* shape = site->address == at.address ? guessedShape(at.wave, *site, access) : nullptr;
  if (!shape || !addIfHarmless(at.wave, *site, access, kind, *shape))
    return false;
  ++site;
  return true;
}

/// Each kind has its own copy of the code, which then needs few registers.
LDSRACE_INLINE bool WorkgroupChecker::noteIfUsual(sim::Site at, const sim::LdsAccess& access) {
  if (access.scope != 0)
    return false;
  if (access.kind == sim::AccessKind::Read)
    return noteIfUsual(at, access, AccessKind::Read);
  return access.kind == sim::AccessKind::Write && noteIfUsual(at, access, AccessKind::Write);
}

LDSRACE_INLINE void WorkgroupChecker::note(sim::Site at, const sim::LdsAccess& access,
                                           AccessKind kind) {
  if (access.lanes == 0)
    return;
  Wave& wave = waves[at.wave];
  Span::LdsSite* site = wave.ldsSite;
  while (site->address != at.address)
    ++site;
  wave.ldsSite = site + 1;
  Shape& shape = shapeOf(at.wave, *site, access);
  const bool mayOverlap =
      kind == AccessKind::Write && (shape.extent > group.ldsBytes || shape.lanesOverlap());
  if (mayOverlap || !addIfHarmless(at.wave, *site, access, kind, shape))
    addAndCheck(at.wave, *site, access, kind, shape);
}

/// As for `noteIfUsual`.
LDSRACE_INLINE void WorkgroupChecker::note(sim::Site at, const sim::LdsAccess& access) {
  if (const AccessKind kind = kindOf(access); kind == AccessKind::Write)
    note(at, access, AccessKind::Write);
  else
    note(at, access, kind);
}

/// For the coverage: the site, and those that share its guesses.
void WorkgroupChecker::noteSites(uint32_t index, const Span::LdsSite& site) {
  for (const Span::LdsSite& other : waves[index].span->ldsSites)
    if (other.guesses == site.guesses)
      findings.addSite(other.address, /*isBarrier=*/false);
}

LDSRACE_AVX2 void WorkgroupChecker::accessMemory(sim::Site site, const sim::MemoryAccess& access) {
  if (group.ldsBytes == 0)
    return;
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  auto cover = [&](unsigned lane) {
    lowest = std::min(lowest, access.addresses[lane]);
    highest = std::max(highest, access.addresses[lane]);
  };
  // The first becomes vector code.
  if (access.lanes == sim::allLanes)
    for (unsigned lane = 0; lane < sim::laneCount; ++lane)
      cover(lane);
  else
    for (const unsigned lane : LanesOf(access.lanes))
      cover(lane);
  Record record{.position = lowest,
                .start = static_cast<uint32_t>(
                    std::min<uint64_t>(highest - lowest + access.bytesPerLane, UINT32_MAX)),
                .wave = static_cast<uint8_t>(site.wave)};
  const std::vector<const Op*>& ops = waves[site.wave].span->ops;
  const Op& op =
      **llvm::partition_point(ops, [&](const Op* o) { return o->address < site.address; });
  if (!op.writes.empty() && access.bytesPerLane <= sizeof(uint64_t))
    records.add(record).type = Type::GlobalRead;
  if (access.kind != sim::AccessKind::Read && access.bytesPerLane <= sizeof(uint64_t))
    records.add(record).type = Type::GlobalWrite;
}

void WorkgroupChecker::controlCache(sim::Site site) {
  if (group.ldsBytes != 0 && waves[site.wave].path.back().exec != 0)
    records.add({.site = site.address,
                 .type = Type::CacheControl,
                 .wave = static_cast<uint8_t>(site.wave)});
}

void WorkgroupChecker::retire(uint32_t index, uint64_t position) {
  Wave& wave = waves[index];
  std::erase_if(wave.loadsInFlight, [&](const Record& load) { return load.position < position; });
  wave.granulesInFlight = 0;
  for (const Record& load : wave.loadsInFlight)
    wave.granulesInFlight |= granules.of(load);
  records.add({.position = position, .type = Type::Retired, .wave = static_cast<uint8_t>(index)});
}

void WorkgroupChecker::noteIssued(uint32_t index, uint32_t address) {
  const Span& span = *waves[index].span;
  records.add(
      {.position = waves[index].issued - span.vectorMemoryCount + span.vectorMemoryBefore(address),
       .type = Type::Issued,
       .wave = static_cast<uint8_t>(index)});
}

class WorkgroupChecker::Listener : public sim::WorkgroupObserver {
public:
  Listener(WorkgroupChecker& checker, std::function<void()> onEnd)
      : checker(checker), onEnd(std::move(onEnd)) {}
  ~Listener() override { // NOLINT(bugprone-exception-escape): only if memory runs out
    checker.end();
    onEnd();
  }

  sim::Trail* trailOf(uint32_t wave) override { return &checker.waves[wave].path.trail; }
  LDSRACE_AVX2 void beginSpan(uint32_t wave, const sim::CodeSpan& span, uint64_t exec,
                              sim::Choice choice) override {
    checker.beginSpan(wave, span, exec, choice);
  }
  LDSRACE_AVX2 void accessLds(sim::Site site, const sim::LdsAccess& access) override {
    if (!checker.noteIfUsual(site, access))
      accessUnusually(site, access);
  }
  LDSRACE_AVX2 void loadToLds(sim::Site site, const sim::LdsAccess& access) override {
    checker.note(site, access, AccessKind::LoadToLds);
  }
  void accessMemory(sim::Site site, const sim::MemoryAccess& access) override {
    checker.accessMemory(site, access);
  }
  void controlCache(sim::Site site) override { checker.controlCache(site); }
  void arriveAtBarrier(sim::Site site) override {
    if (!std::exchange(checker.waves[site.wave].span->hasMetBarrier, true))
      checker.findings.addSite(site.address, /*isBarrier=*/true);
    checker.waves[site.wave].nextBarrier = site.address;
  }
  void openBarrier() override { checker.openBarrier(); }
  void endWave(sim::Site site) override { checker.endWave(site.wave); }
  void pause() override { checker.pause(); }

protected:
  WorkgroupChecker& checker;

private:
  [[gnu::noinline]] LDSRACE_AVX2 void accessUnusually(sim::Site site,
                                                      const sim::LdsAccess& access) {
    checker.note(site, access);
  }

  std::function<void()> onEnd;
};

/// For hosts with AVX-512.
class WorkgroupChecker::WideListener final : public Listener {
public:
  using Listener::Listener;

  LDSRACE_AVX512 void accessLds(sim::Site site, const sim::LdsAccess& access) override {
    if (!checker.noteIfUsual(site, access))
      accessUnusually(site, access);
  }

private:
  [[gnu::noinline]] LDSRACE_AVX512 void accessUnusually(sim::Site site,
                                                        const sim::LdsAccess& access) {
    checker.note(site, access);
  }
};

std::unique_ptr<sim::WorkgroupObserver> WorkgroupChecker::begin(const sim::WorkgroupInfo& info,
                                                                std::function<void()> onEnd) {
  group = info;
  granules = Granules(info.ldsBytes);
  screen.reset(info.ldsBytes);
  waveCount = llvm::divideCeil(info.size[0] * info.size[1] * info.size[2], sim::laneCount);
  for (Wave& wave : activeWaves()) {
    wave.path.clear();
    wave = {.path = std::move(wave.path)};
  }
  if (info.usesAvx512)
    return std::make_unique<WideListener>(*this, std::move(onEnd));
  return std::make_unique<Listener>(*this, std::move(onEnd));
}

} // namespace ldsrace::observer
