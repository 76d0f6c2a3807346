#include "simulator/observers/workgroup_checker.h"

#include <llvm/ADT/SmallVectorExtras.h>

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
/// Until a site is seen to depend on data, it adds shapes that never come again.
constexpr size_t shapesWorthKeeping = 1 << 10;

} // namespace

//===--- Checks that concern one wave -------------------------------------------------------===//

Side WorkgroupChecker::sideOf(const Record& record, unsigned lane) const {
  return {record.site,
          record.kind,
          static_cast<uint8_t>(record.shape->bytesPerLane),
          record.wave,
          static_cast<uint8_t>(lane),
          waves[record.wave].barrier};
}

void WorkgroupChecker::checkAccess(const sim::LdsAccess& access) {
  Record& record = records.back();
  Wave& wave = waves[record.wave];
  if (record.start + record.shape->extent > group.ldsBytes && !clip(record, access)) {
    records.dropLast();
    return;
  }
  noteIfWrite(record);
  if (record.kind == AccessKind::Write && record.shape->lanesOverlap())
    checkLanes(record, access);
  if (record.kind == AccessKind::LoadToLds) {
    wave.loadsInFlight.push_back(record);
    wave.granulesInFlight |= granules.of(record);
  } else if ((wave.granulesInFlight & granules.of(record)) != 0) {
    checkOwnLoads(record);
  }
}

LDSRACE_AVX2 bool WorkgroupChecker::clip(Record& record, const sim::LdsAccess& access) {
  sim::Row addresses;
  sim::setLanes(addresses, sim::allLanes,
                [&](unsigned chunk) { return record.shape->offsets.chunk(chunk) + record.start; });
  const uint32_t firstOutside =
      group.ldsBytes + 1 - std::min(group.ldsBytes + 1, access.bytesPerLane);
  const LaneMask outside = access.lanes & ~sim::lanesBelow(addresses, firstOutside);
  const LaneMask beginInside = access.lanes & sim::lanesBelow(addresses, group.ldsBytes);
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
  const std::span data(access.data[store.part],
                       llvm::divideCeil(access.bytesPerLane, 4) * sim::laneCount);
  auto isUniform = [&](size_t first) {
    const uint32_t* row = &data[first];
    return (shape.lanes & sim::lanesWhere([&](unsigned chunk) {
              return sim::loadUnaligned<sim::Chunk>(row + chunk * sim::chunkLanes) !=
                     row[shape.lowestLane];
            })) == 0;
  };
  bool isBroadcast = shape.isOneAddress();
  for (size_t first = 0; first < data.size(); first += sim::laneCount)
    isBroadcast = isBroadcast && isUniform(first);
  if (isBroadcast)
    return;

  // The last lane to write a byte owns it. Any that wrote something else there is its rival.
  thread_local std::vector<uint8_t> owners(sim::device::ldsBytes + Granules::overhang);
  for (const unsigned lane : LanesOf(shape.lanes))
    std::fill_n(&owners[store.addressOf(lane)], shape.bytesPerLane, lane);
  auto byteOf = [&](unsigned lane, uint32_t address) -> uint8_t {
    const uint32_t offset = address - store.addressOf(lane);
    return data[offset / 4 * sim::laneCount + lane] >> offset % 4 * 8;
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
  const AtomicCall call = code.callInSource(store.site);
  finding.doubt = call.kind != AtomicCall::Kind::None ? Doubt::Atomic : Doubt::None;
  if (!call.isCertain)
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
  ValueUse::Outcome outcome = findings.isKnownRace(suspect.finding)
                                  ? Used
                                  : suspect.use.follow(wave.path, spans, wave.hasEnded);
  if (outcome == Pending) {
    if (!isLastChance && suspect.use.instructionsFollowed() < longestFollow)
      return false;
    outcome = suspect.mayBeSpeculated ? Pending : Used;
  }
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
                  conflict.read->wave, mayBeSpeculated};
  if (!follow(suspect, /*isLastChance=*/suspects.size() == mostSuspects))
    suspects.push_back(std::move(suspect));
}

void WorkgroupChecker::check(bool isBarrier) {
  if (!suspects.empty())
    std::erase_if(suspects, [&](Suspect& suspect) { return follow(suspect, false); });
  uint64_t contested = ~uint64_t{0};
  if (!isExact)
    contested = written.empty() ? 0 : ownConflicts | screen.findConflicts(records, written);
  if (!isBarrier && (contested != 0 || records.size() > mostRecords || shapes.size() > mostShapes))
    contested = ~uint64_t{0};
  if (contested == 0)
    return;
  isExact = true;
  for (const Conflict& conflict : conflicts.find(records, contested, group.ldsBytes))
    judge(conflict);
  dropRecords();
}

void WorkgroupChecker::dropRecords() {
  bool anyAwaits = false;
  for (Wave& wave : activeWaves()) {
    anyAwaits |= wave.awaitsAny() && !wave.hasEnded;
    if (!wave.outstanding.empty())
      std::erase_if(wave.outstanding, [&](const Record& access) { return !wave.awaits(access); });
  }
  if (anyAwaits)
    for (const Record& record : records)
      if (record.type == Type::Access && record.kind != AccessKind::LoadToLds &&
          waves[record.wave].awaits(record))
        waves[record.wave].outstanding.push_back(record);
  records.clear();
}

/// No record may be left but those that waves hold.
void WorkgroupChecker::forgetShapes() {
  auto replaceHeldShapes = [&](auto shapeOf) {
    for (Wave& wave : activeWaves())
      for (Record& record : llvm::concat<Record>(wave.loadsInFlight, wave.outstanding))
        record.shape = &shapeOf(*record.shape);
  };
  auto intern = [&](const Shape& shape) -> Shape& {
    return shapes.intern(shape.offsets.lanes, shape.lanes, shape.bytesPerLane);
  };
  if (shapes.sharedCount() > shapesWorthKeeping) {
    std::deque<Shape> copies;
    replaceHeldShapes([&](const Shape& shape) -> Shape& { return copies.emplace_back(shape); });
    shapes.clear();
    replaceHeldShapes(intern);
  } else if (shapes.size() != shapes.sharedCount()) {
    replaceHeldShapes(
        [&](Shape& shape) -> Shape& { return shapes.shares(shape) ? shape : intern(shape); });
    shapes.clearUnshared();
  }
}

void WorkgroupChecker::openBarrier() {
  check(/*isBarrier=*/true);
  if (isExact)
    conflicts.clear();
  dropRecords();
  written = {};
  isExact = false;
  ownConflicts = pauses = 0;
  forgetShapes();
  for (uint32_t index = 0; index < waveCount; ++index) {
    Wave& wave = waves[index];
    wave.path.forgetPast();
    wave.barrier = wave.nextBarrier;
    for (const Record& access : wave.outstanding) {
      Record& carried = records.add(access);
      carried.type = Type::Carried;
      carried.position = access.queue == DsQueue ? wave.ageOf(access) : 0;
      noteIfWrite(carried);
    }
    if (wave.loadsInFlight.empty())
      continue;
    noteIssued(index, *wave.barrier);
    for (const Record& load : wave.loadsInFlight) {
      records.add(load).type = Type::Carried;
      noteIfWrite(load);
    }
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
    waitStates.keepOnly(
        llvm::map_to_vector(activeWaves(), [](Wave& wave) { return &wave.waitState; }), spans);
  // With no access to follow, a long path only crowds the cache.
  if (records.empty() && !isExact && suspects.empty())
    for (Wave& wave : activeWaves())
      wave.path.forgetPast();
  const bool isFull =
      records.size() > mostRecords || shapes.size() > mostShapes ||
      llvm::any_of(activeWaves(), [](const Wave& wave) { return wave.path.size() > mostSteps; });
  ++pauses;
  if (!isFull && (pauses < 2 || !std::has_single_bit(pauses)))
    return;
  check(/*isBarrier=*/false);
  if (records.empty()) {
    forgetShapes();
    // Waves are in the midst of spans, where a site takes its twin's guess on trust.
    for (const auto [index, wave] : llvm::enumerate(activeWaves()))
      if (wave.span)
        for (const Span::LdsSite& site : wave.span->ldsSites)
          site.guesses[index] = nullptr;
  }
  if (isFull)
    for (Wave& wave : waves)
      wave.path.forgetPast();
}

/// Also after a fault.
void WorkgroupChecker::end() {
  for (Wave& wave : activeWaves()) {
    wave.loadsInFlight.clear();
    wave.lgkmOutstanding = 0;
    wave.nextBarrier = wave.barrier;
  }
  check(/*isBarrier=*/true);
  for (Suspect& suspect : suspects)
    follow(suspect, /*isLastChance=*/true);
  suspects.clear();
  records.clear();
  openBarrier();
}

} // namespace ldsrace::observer
