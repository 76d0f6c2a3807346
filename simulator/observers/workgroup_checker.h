// Checks one workgroup after another. While waves run it does little more than take notes
// (note_taking.cpp); at each barrier the screen looks at them, and only if it finds a conflict does
// the exact check run.
#pragma once

#include "simulator/observers/conflicts.h"
#include "simulator/observers/path.h"
#include "simulator/observers/screen.h"
#include "simulator/observers/wait_states.h"

namespace ldsrace::observer {

/// It keeps what it has learnt about the kernel's code. The events are sim::WorkgroupObserver's.
class WorkgroupChecker {
public:
  WorkgroupChecker(Code& code, Findings& findings)
      : code(code), findings(findings), spans(code), conflicts(code) {}

  /// `onEnd` is called when the observer is destroyed, after which this can begin again.
  std::unique_ptr<sim::WorkgroupObserver> begin(const sim::WorkgroupInfo& info,
                                                std::function<void()> onEnd);

private:
  class Listener;
  class WideListener;

  /// Its counts are those at the end of the span that it is in.
  struct Wave {
    /// How many operations of its queue were issued after an access.
    [[nodiscard]] uint32_t ageOf(const Record& access) const {
      return lgkmIssued[access.queue] - access.number - 1;
    }
    [[nodiscard]] bool awaits(const Record& access) const {
      return !hasEnded && ageOf(access) < lgkmOutstanding[access.queue];
    }
    [[nodiscard]] bool awaitsAny() const { return __builtin_reduce_or(lgkmOutstanding) != 0; }

    /// The latest that the simulator did not add to the path itself.
    Span* span = nullptr;
    /// The next one in the span.
    Span::LdsSite* ldsSite = nullptr;
    Path path;
    WaitState waitState = WaitState::Idle;
    /// Vector memory operations.
    uint64_t issued = 0;
    PerQueue lgkmIssued = 0;
    PerQueue lgkmOutstanding = 0;
    /// Not zero while there are `loadsInFlight`.
    uint64_t granulesInFlight = 0;
    std::vector<Record> loadsInFlight;
    /// Other accesses that it had not waited for when their records were dropped.
    std::vector<Record> outstanding;
    std::optional<uint32_t> barrier;
    /// Where it waits.
    std::optional<uint32_t> nextBarrier;
    bool hasEnded = false;
  };

  /// A race if the value that was read turns out to matter.
  struct Suspect {
    RawFinding finding;
    ValueUse use;
    uint8_t wave = 0;
    bool mayBeSpeculated = false;
  };

  // Taking notes.

  void beginSpan(uint32_t index, const sim::CodeSpan& span, LaneMask exec, sim::Choice choice);
  void beginUnusualSpan(uint32_t index, const sim::CodeSpan& span, LaneMask exec,
                        sim::Choice choice);
  void enter(uint32_t index, Span& span, WaitState after, LaneMask exec, sim::Choice choice);
  /// Returns false, having done nothing, unless the access is harmless and has its site's last
  /// shape.
  bool noteIfUsual(sim::Site site, const sim::LdsAccess& access);
  bool noteIfUsual(sim::Site site, const sim::LdsAccess& access, AccessKind kind);
  void note(sim::Site site, const sim::LdsAccess& access);
  void note(sim::Site site, const sim::LdsAccess& access, AccessKind kind);
  /// Returns false, having done nothing, if `checkAccess` may have something to say.
  bool addIfHarmless(uint32_t index, const Span::LdsSite& site, const sim::LdsAccess& access,
                     AccessKind kind, Shape& shape);
  void addAndCheck(uint32_t index, const Span::LdsSite& site, const sim::LdsAccess& access,
                   AccessKind kind, Shape& shape);
  Record recordOf(uint32_t index, const Span::LdsSite& site, const sim::LdsAccess& access,
                  AccessKind kind, Shape& shape) const;
  void accessMemory(sim::Site site, const sim::MemoryAccess& access);
  void controlCache(sim::Site site);
  Shape* guessedShape(uint32_t index, const Span::LdsSite& site,
                      const sim::LdsAccess& access) const;
  Shape& shapeOf(uint32_t index, Span::LdsSite& site, const sim::LdsAccess& access);
  void noteIfWrite(const Record& record) {
    if (writes(record.kind))
      written.add({record.start, record.end()});
  }
  void retire(uint32_t index, uint64_t position);
  void noteSites(uint32_t index, const Span::LdsSite& site);
  void noteIssued(uint32_t index, uint32_t address);

  // Checks that concern one wave.

  /// For the last record. It may drop that, or put another before it.
  void checkAccess(const sim::LdsAccess& access);
  /// Reports the lanes that are out of bounds. Returns whether any others are left in `record`.
  bool clip(Record& record, const sim::LdsAccess& access);
  void checkLanes(const Record& store, const sim::LdsAccess& access);
  void checkOwnLoads(const Record& record);
  void reportHazards(uint32_t index, std::span<const WaitStates::Hazard> hazards, LaneMask exec);
  [[nodiscard]] Side sideOf(const Record& record, unsigned lane) const;

  // Checks between waves.

  void openBarrier();
  void endWave(uint32_t index);
  void pause();
  void end();
  /// Checks the records so far. Unless this is a barrier, more can follow.
  void check(bool isBarrier);
  void judge(Conflict conflict);
  /// Returns whether the suspect is settled.
  bool follow(Suspect& suspect, bool isLastChance);
  void dropRecords();
  void forgetShapes();
  std::span<Wave> activeWaves() { return std::span(waves).first(waveCount); }

  Code& code;
  Findings& findings;
  Spans spans;
  WaitStates waitStates;
  Shapes shapes;
  Screen screen;
  Conflicts conflicts;

  sim::WorkgroupInfo group;
  Granules granules;
  uint32_t waveCount = 0;
  std::array<Wave, maxWaves> waves;
  std::vector<Suspect> suspects;

  // Since the last barrier.
  Records records;
  /// The bytes of the records that write.
  Range written;
  /// Where a wave touched what it may still be loading.
  uint64_t ownConflicts = 0;
  /// Earlier records have gone to the exact check, so all others must.
  bool isExact = false;
  uint64_t pauses = 0;
};

} // namespace ldsrace::observer
