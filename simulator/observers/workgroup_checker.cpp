#include "simulator/observers/workgroup_checker.h"

namespace ldsrace::observer {
namespace {

using Kind = report::LdsFinding::Kind;
using Type = Record::Type;

// These bound the memory and the time of a workgroup that runs for long without a barrier.
constexpr size_t mostRecords = 1 << 20;
constexpr size_t mostSteps = 1 << 16;
constexpr size_t mostShapes = 1 << 16;
constexpr size_t mostSuspects = 1 << 10;
constexpr uint64_t longestFollow = 100'000;
/// Addresses that depend on data give shapes that never come again.
constexpr size_t shapesWorthKeeping = 1 << 10;

/// `sc0 sc1`: the compiler sets both for system scope, and also for a volatile access.
constexpr uint32_t systemScope = 3;

LDSRACE_INLINE AccessKind kindOf(const sim::LdsAccess& access) {
  if (access.kind == sim::AccessKind::Atomic)
    return AccessKind::AtomicWrite;
  const bool isRead = access.kind == sim::AccessKind::Read;
  if (access.scope != 0 && access.scope != systemScope)
    return isRead ? AccessKind::AtomicRead : AccessKind::AtomicWrite;
  return isRead ? AccessKind::Read : AccessKind::Write;
}

} // namespace

//===--- Taking notes -----------------------------------------------------------------------===//

LDSRACE_INLINE void WorkgroupChecker::beginSpan(uint32_t index, const sim::CodeSpan& span,
                                                LaneMask exec, sim::Choice choice) {
  Wave& wave = waves[index];
  const WaitStates::State& state = *(states[index] = &waitStates.follow(*states[index], span));
  Span& own = *state.span;
  own.lanes[index] = exec;
  wave.trustsRepeats = true;
  wave.ldsSite = own.ldsSites.data();
  wave.guesses = own.guesses.data() + index * own.guessesPerWave;
  wave.path.steps.push_back({&own, exec, choice});
  if (!state.hazards.empty()) [[unlikely]]
    reportHazards(index, state.hazards, exec);
  if (!wave.loadsInFlight.empty() && wave.loadsInFlight.front().position + own.vmcnt < wave.issued)
    retire(index, wave.issued - own.vmcnt);
  wave.issued += own.vectorMemoryCount;
}

LDSRACE_INLINE Shape& WorkgroupChecker::shapeOf(sim::Site site, const sim::LdsAccess& access) {
  Wave& wave = waves[site.wave];
  while (wave.ldsSite->address != site.address)
    ++wave.ldsSite;
  Shape*& guess = wave.guesses[wave.ldsSite->guess];
  if (!guess) [[unlikely]]
    noteSites(site);
  else if (wave.ldsSite->repeats && wave.trustsRepeats &&
           guess->bytesPerLane == access.bytesPerLane)
    return *guess;
  if (!guess || !shapes.holds(*guess) ||
      !guess->matches(access.addresses, access.lanes, access.bytesPerLane)) [[unlikely]]
    guess = &shapes.intern(access.addresses, access.lanes, access.bytesPerLane);
  return *guess;
}

LDSRACE_INLINE void WorkgroupChecker::access(sim::Site site, const sim::LdsAccess& access,
                                             AccessKind kind) {
  if (access.lanes == 0)
    return;
  Wave& wave = waves[site.wave];
  Shape& shape = shapeOf(site, access);
  const uint64_t position = kind == AccessKind::LoadToLds
                                ? wave.issued - wave.path.steps.back().span->vectorMemoryCount
                                : wave.path.end() - 1;
  for (uint32_t part = 0; part < access.offsetCount; ++part) {
    const uint32_t start = access.addresses[shape.lowestLane] + access.offsets[part];
    records.resize_for_overwrite(records.size() + 1);
    Record& record = records.back();
    record = {.shape = &shape,
              .position = position,
              .start = start,
              .site = site.address,
              .kind = kind,
              .wave = static_cast<uint8_t>(site.wave),
              .part = static_cast<uint8_t>(part),
              .isVolatile = access.scope == systemScope};
    if (start + shape.extent > group.ldsBytes && !clip(record, access)) [[unlikely]] {
      records.pop_back();
      continue;
    }
    anyWrite |= writes(kind);
    if (kind == AccessKind::Write && record.shape->lanesOverlap())
      checkLanes(record, access);
    if (kind == AccessKind::LoadToLds) {
      wave.loadsInFlight.push_back(record);
      wave.granulesInFlight |= granules.of(record);
    } else if (wave.granulesInFlight != 0 && (wave.granulesInFlight & granules.of(record)) != 0) {
      checkOwnLoads(record);
    }
  }
}

/// For the coverage: the site, and those that share its guess.
void WorkgroupChecker::noteSites(sim::Site site) {
  const Wave& wave = waves[site.wave];
  for (const Span::LdsSite& other : wave.path.steps.back().span->ldsSites)
    if (other.guess == wave.ldsSite->guess)
      findings.addSite(other.address, /*isBarrier=*/false);
}

void WorkgroupChecker::accessMemory(sim::Site site, const sim::MemoryAccess& access) {
  if (group.ldsBytes == 0)
    return;
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  for (const unsigned lane : LanesOf(access.lanes)) {
    lowest = std::min(lowest, access.addresses[lane]);
    highest = std::max(highest, access.addresses[lane]);
  }
  Record record{.position = lowest,
                .start = static_cast<uint32_t>(
                    std::min<uint64_t>(highest - lowest + access.bytesPerLane, UINT32_MAX)),
                .wave = static_cast<uint8_t>(site.wave)};
  const std::vector<const Op*>& ops = waves[site.wave].path.steps.back().span->ops;
  const Op& op =
      **llvm::partition_point(ops, [&](const Op* o) { return o->address < site.address; });
  if (!op.writes.empty() && access.bytesPerLane <= sizeof(uint64_t))
    records.emplace_back(record).type = Type::GlobalRead;
  if (access.kind != sim::AccessKind::Read && access.bytesPerLane <= sizeof(uint64_t))
    records.emplace_back(record).type = Type::GlobalWrite;
}

void WorkgroupChecker::retire(uint32_t index, uint64_t position) {
  Wave& wave = waves[index];
  std::erase_if(wave.loadsInFlight, [&](const Record& load) { return load.position < position; });
  wave.granulesInFlight = 0;
  for (const Record& load : wave.loadsInFlight)
    wave.granulesInFlight |= granules.of(load);
  records.push_back(
      {.position = position, .type = Type::Retired, .wave = static_cast<uint8_t>(index)});
}

void WorkgroupChecker::noteIssued(uint32_t index, uint32_t address) {
  const Span& span = *waves[index].path.steps.back().span;
  records.push_back(
      {.position = waves[index].issued - span.vectorMemoryCount + span.vectorMemoryBefore(address),
       .type = Type::Issued,
       .wave = static_cast<uint8_t>(index)});
}

//===--- Checks that concern one wave -------------------------------------------------------===//

Side WorkgroupChecker::sideOf(const Record& record, unsigned lane) const {
  return {record.site,
          record.kind,
          static_cast<uint8_t>(record.shape->bytesPerLane),
          record.wave,
          static_cast<uint8_t>(lane),
          waves[record.wave].barrier};
}

LDSRACE_AVX2 bool WorkgroupChecker::clip(Record& record, const sim::LdsAccess& access) {
  sim::Row addresses{};
  LaneMask outside = 0;
  LaneMask beginInside = 0;
  for (const unsigned lane : LanesOf(access.lanes)) {
    addresses[lane] = record.addressOf(lane);
    outside |= LaneMask{uint64_t{addresses[lane]} + access.bytesPerLane > group.ldsBytes} << lane;
    beginInside |= LaneMask{addresses[lane] < group.ldsBytes} << lane;
  }
  // There are none if some addresses only wrapped around on their way into range.
  if (outside != 0) {
    const Side side = sideOf(record, sim::firstLane(outside));
    findings.add({Kind::OutOfBounds, side, side, addresses[side.lane],
                  static_cast<uint64_t>(std::popcount(outside))},
                 group);
  }
  if (beginInside == 0)
    return false;
  record.shape = &shapes.intern(addresses.lanes, beginInside, access.bytesPerLane);
  record.start = addresses[record.shape->lowestLane];
  return true;
}

LDSRACE_AVX2 void WorkgroupChecker::checkLanes(const Record& store, const sim::LdsAccess& access) {
  const Shape& shape = *store.shape;
  auto isUniform = [&](size_t first) {
    const uint32_t* row = &access.data[first];
    return (shape.lanes & sim::lanesWhere([&](unsigned chunk) {
              return sim::loadUnaligned<sim::Chunk>(row + chunk * sim::chunkLanes) !=
                     row[shape.lowestLane];
            })) == 0;
  };
  bool isBroadcast = shape.isOneAddress();
  for (size_t first = 0; first < access.data.size(); first += sim::laneCount)
    isBroadcast = isBroadcast && isUniform(first);
  if (isBroadcast)
    return;

  // The last lane to write a byte owns it. Any that wrote something else there is its rival.
  thread_local std::vector<uint8_t> owners(sim::device::ldsBytes + Granules::overhang);
  for (const unsigned lane : LanesOf(shape.lanes))
    std::fill_n(&owners[store.addressOf(lane)], shape.bytesPerLane, lane);
  auto byteOf = [&](unsigned lane, uint32_t address) -> uint8_t {
    const uint32_t offset = address - store.addressOf(lane);
    return access.data[offset / 4 * sim::laneCount + lane] >> offset % 4 * 8;
  };
  RawFinding finding{.kind = Kind::LaneConflict, .count = 0};
  for (const unsigned lane : LanesOf(shape.lanes)) {
    const uint32_t end = std::min(store.addressOf(lane) + shape.bytesPerLane, group.ldsBytes);
    for (uint32_t address = store.addressOf(lane); address < end; ++address) {
      if (byteOf(lane, address) == byteOf(owners[address], address))
        continue;
      if (finding.count++ == 0)
        finding = {finding.kind, sideOf(store, lane), sideOf(store, owners[address]), address};
      break;
    }
  }
  if (finding.count == 0)
    return;
  finding.doubt = code.isAtomicInSource(store.site) ? Doubt::Atomic : Doubt::None;
  findings.add(finding, group);
}

void WorkgroupChecker::checkOwnLoads(const Record& record) {
  if (llvm::none_of(waves[record.wave].loadsInFlight, [&](const Record& load) {
        return load.start < record.end() && record.start < load.end();
      }))
    return;
  ownConflicts |= granules.of(record);
  noteIssued(record.wave, record.site);
  std::swap(records.back(), records.end()[-2]);
}

void WorkgroupChecker::reportHazards(uint32_t index, std::span<const WaitStates::Hazard> hazards,
                                     LaneMask exec) {
  for (const auto& [hazard, producerSpan] : hazards) {
    const LaneMask lanes = producerSpan ? producerSpan->lanes[index] & exec : sim::allLanes;
    if (lanes == 0)
      continue;
    auto side = [&](uint64_t site) {
      return Side{.site = static_cast<uint32_t>(site),
                  .wave = static_cast<uint8_t>(index),
                  .lane = static_cast<uint8_t>(sim::firstLane(lanes)),
                  .barrier = waves[index].barrier};
    };
    findings.add({.kind = Kind::MissingWait,
                  .earlier = side(hazard.producer),
                  .later = side(hazard.consumer),
                  .hazard = hazard},
                 group);
  }
}

//===--- Checks between waves ---------------------------------------------------------------===//

bool WorkgroupChecker::follow(Suspect& suspect, bool isLastChance) {
  using enum ValueUse::Outcome;
  const Wave& wave = waves[suspect.wave];
  ValueUse::Outcome outcome =
      findings.isKnownRace(suspect.finding) ? Used : suspect.use.follow(wave.path, wave.hasEnded);
  if (outcome == Pending) {
    if (!isLastChance && suspect.use.instructionsFollowed() < longestFollow)
      return false;
    outcome = suspect.mayBeSpeculated ? Pending : Used;
  }
  if (outcome == Dropped && suspect.mayBeSpeculated && !suspect.wasRepeated)
    return true;
  suspect.finding.doubt = outcome == Used      ? Doubt::None
                          : outcome == Dropped ? Doubt::Dropped
                                               : Doubt::NotYetUsed;
  findings.add(suspect.finding, group);
  return true;
}

void WorkgroupChecker::judge(Conflict conflict) {
  for (Side* side : {&conflict.finding.earlier, &conflict.finding.later})
    side->barrier = waves[side->wave].barrier;
  if (!conflict.read) {
    findings.add(conflict.finding, group);
    return;
  }
  // LLVM speculates a load only if it knows that the address is valid, which takes a constant.
  const bool mayBeSpeculated = conflict.readsOneAddress && !conflict.read->isVolatile;
  Suspect suspect{conflict.finding, ValueUse(*conflict.read, conflict.readLanes),
                  conflict.read->wave, mayBeSpeculated, conflict.readWasRepeated};
  if (!follow(suspect, /*isLastChance=*/suspects.size() == mostSuspects))
    suspects.push_back(std::move(suspect));
}

void WorkgroupChecker::check(bool isBarrier) {
  if (!suspects.empty())
    std::erase_if(suspects, [&](Suspect& suspect) { return follow(suspect, false); });
  uint64_t contested = ~uint64_t{0};
  if (!isExact)
    contested = anyWrite ? ownConflicts | screen.findConflicts(records) : 0;
  if (!isBarrier && (contested != 0 || records.size() > mostRecords || shapes.size() > mostShapes))
    contested = ~uint64_t{0};
  if (contested == 0)
    return;
  isExact = true;
  for (const Conflict& conflict : conflicts.find(records, contested, group.ldsBytes))
    judge(conflict);
  records.clear();
}

/// No record may be left but those of loads in flight.
void WorkgroupChecker::forgetShapes() {
  std::vector<Shape> kept;
  for (const Wave& wave : waves)
    for (const Record& load : wave.loadsInFlight)
      kept.push_back(*load.shape);
  shapes.clear();
  auto old = kept.begin();
  for (Wave& wave : waves) {
    wave.trustsRepeats = false;
    for (Record& load : wave.loadsInFlight) {
      load.shape = &shapes.intern(old->offsets.lanes, old->lanes, old->bytesPerLane);
      ++old;
    }
  }
}

void WorkgroupChecker::openBarrier() {
  check(/*isBarrier=*/true);
  if (isExact)
    conflicts.clear();
  records.clear();
  anyWrite = isExact = false;
  ownConflicts = pauses = 0;
  if (shapes.size() > shapesWorthKeeping)
    forgetShapes();
  for (uint32_t index = 0; index < waveCount; ++index) {
    Wave& wave = waves[index];
    wave.path.forgetPast();
    wave.barrier = wave.nextBarrier;
    if (wave.loadsInFlight.empty())
      continue;
    anyWrite = true;
    noteIssued(index, *wave.barrier);
    for (const Record& load : wave.loadsInFlight)
      records.emplace_back(load).type = Type::CarriedLoad;
  }
}

void WorkgroupChecker::endWave(uint32_t index) {
  waves[index].hasEnded = true;
  if (!waves[index].loadsInFlight.empty())
    retire(index, waves[index].issued);
}

/// The run may be stopped before the next barrier. Checking ever more seldom keeps the work linear.
void WorkgroupChecker::pause() {
  if (waitStates.isLarge())
    waitStates.keepOnly(std::span(states).first(waveCount));
  const bool isFull =
      records.size() > mostRecords || shapes.size() > mostShapes ||
      llvm::any_of(waves, [](const Wave& wave) { return wave.path.steps.size() > mostSteps; });
  ++pauses;
  if (!isFull && (pauses < 2 || !std::has_single_bit(pauses)))
    return;
  check(/*isBarrier=*/false);
  if (records.empty() && shapes.size() > shapesWorthKeeping)
    forgetShapes();
  if (isFull)
    for (Wave& wave : waves)
      wave.path.forgetPast();
}

/// Also after a fault.
void WorkgroupChecker::end() {
  for (Wave& wave : waves) {
    wave.loadsInFlight.clear();
    wave.nextBarrier = wave.barrier;
  }
  check(/*isBarrier=*/true);
  for (Suspect& suspect : suspects)
    follow(suspect, /*isLastChance=*/true);
  suspects.clear();
  records.clear();
  openBarrier();
}

class WorkgroupChecker::Listener : public sim::WorkgroupObserver {
public:
  Listener(WorkgroupChecker& checker, std::function<void()> onEnd)
      : checker(checker), onEnd(std::move(onEnd)) {}
  ~Listener() override { // NOLINT(bugprone-exception-escape): only if memory runs out
    checker.end();
    onEnd();
  }

  void beginSpan(uint32_t wave, const sim::CodeSpan& span, uint64_t exec,
                 sim::Choice choice) override {
    checker.beginSpan(wave, span, exec, choice);
  }
  LDSRACE_AVX2 void accessLds(sim::Site site, const sim::LdsAccess& access) override {
    checker.access(site, access, kindOf(access));
  }
  LDSRACE_AVX2 void loadToLds(sim::Site site, const sim::LdsAccess& access) override {
    checker.access(site, access, AccessKind::LoadToLds);
  }
  void accessMemory(sim::Site site, const sim::MemoryAccess& access) override {
    checker.accessMemory(site, access);
  }
  void arriveAtBarrier(sim::Site site) override {
    if (checker.barriersSeen.insert(site.address).second)
      checker.findings.addSite(site.address, /*isBarrier=*/true);
    checker.waves[site.wave].nextBarrier = site.address;
  }
  void openBarrier() override { checker.openBarrier(); }
  void endWave(sim::Site site) override { checker.endWave(site.wave); }
  void pause() override { checker.pause(); }

protected:
  WorkgroupChecker& checker;

private:
  std::function<void()> onEnd;
};

/// Plain reads, the most frequent event by far, for hosts with AVX-512.
class WorkgroupChecker::WideListener final : public Listener {
public:
  using Listener::Listener;

  LDSRACE_AVX512 void accessLds(sim::Site site, const sim::LdsAccess& access) override {
    if (access.kind == sim::AccessKind::Read && access.scope == 0)
      checker.access(site, access, AccessKind::Read);
    else
      Listener::accessLds(site, access);
  }
};

std::unique_ptr<sim::WorkgroupObserver> WorkgroupChecker::begin(const sim::WorkgroupInfo& info,
                                                                std::function<void()> onEnd) {
  group = info;
  granules = Granules(info.ldsBytes);
  screen.reset(info.ldsBytes);
  waveCount = llvm::divideCeil(info.size[0] * info.size[1] * info.size[2], sim::laneCount);
  states.fill(&waitStates.start());
  for (Wave& wave : std::span(waves).first(waveCount)) {
    wave.path.steps.clear();
    wave = {.path = {.steps = std::move(wave.path.steps)}};
  }
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq"))
    return std::make_unique<WideListener>(*this, std::move(onEnd));
  return std::make_unique<Listener>(*this, std::move(onEnd));
}

} // namespace ldsrace::observer
