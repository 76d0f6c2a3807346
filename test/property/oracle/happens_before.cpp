// Each wave has a vector clock, and each LDS byte the last access of every instruction in every
// wave. An access lasts from its issue to its end, which for a load to LDS is the wait that retires
// it. It is ordered before a later one if the later wave's clock has seen that end.

#include "test/property/oracle/happens_before.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <limits>
#include <map>
#include <vector>

namespace ldsrace::oracle {
namespace {

using sim::AccessKind;
using sim::Site;

constexpr unsigned maxWaves = 16;
constexpr unsigned laneCount = 64;
constexpr unsigned vmcntLimit = 63;
constexpr uint64_t never = std::numeric_limits<uint64_t>::max();

using Clock = std::array<uint64_t, maxWaves>;

void join(Clock& into, const Clock& from) {
  for (unsigned wave = 0; wave < maxWaves; wave++)
    into[wave] = std::max(into[wave], from[wave]);
}

// The simulator puts the apertures of LDS and scratch above all host addresses.
bool isGlobal(const sim::MemoryAccess& event) {
  return event.lanes != 0 && event.addresses[std::countr_zero(event.lanes)] >> 48 == 0;
}

struct Access {
  const Origin* origin;
  unsigned wave;
  bool writes;
  bool isAtomic;
  bool isLoadToLds;
  uint64_t end;
};

struct Wave {
  Clock clock{};
  Clock atReleaseFence{};
  Clock forAcquireFence{};
  // What vmcnt counts, oldest first. Null for anything but a load to LDS.
  std::deque<Access*> inFlight;
};

class Judge : public sim::WorkgroupObserver {
public:
  Judge(uint32_t ldsBytes, OriginLookup originAt, std::set<std::string>& findings)
      : history(ldsBytes), originAt(std::move(originAt)), findings(findings) {}

  void beginInstruction(Site site) override {
    const Origin& origin = originAt(site.address);
    Wave& wave = waves[site.wave];
    if (origin.isFence && origin.acquires)
      join(wave.clock, wave.forAcquireFence);
    if (origin.isFence && origin.releases)
      wave.atReleaseFence = wave.clock;
  }

  void accessLds(Site site, const sim::LdsAccess& event) override {
    const Origin& origin = originAt(site.address);
    bool isAtomic = origin.isAtomic || event.kind == AccessKind::Atomic;
    if (isAtomic)
      acquire(site, event);
    record({&origin, site.wave, event.kind != AccessKind::Read, isAtomic, false, tick(site.wave)},
           event);
    if (isAtomic)
      release(site, event);
    else if (event.kind == AccessKind::Write)
      for (uint32_t part = 0; part < event.offsetCount; part++)
        compareLanes(origin, event, part);
  }

  void accessMemory(Site site, const sim::MemoryAccess& event) override {
    const Origin& origin = originAt(site.address);
    // FLAT operations finish in any order, so they say nothing about earlier ones.
    if (!origin.isFlat)
      issue(site.wave);
    if ((origin.isAtomic || event.kind == AccessKind::Atomic) && isGlobal(event)) {
      acquire(site, event);
      release(site, event);
    }
  }

  void loadToLds(Site site, const sim::LdsAccess& event) override {
    waves[site.wave].inFlight.back() =
        &record({&originAt(site.address), site.wave, true, false, true, never}, event);
  }

  void controlCache(Site site) override { issue(site.wave); }
  void wait(Site site, unsigned vmcnt, unsigned /*lgkmcnt*/) override { retire(site.wave, vmcnt); }
  void endWave(Site site) override { retire(site.wave, 0); }

  void openBarrier() override {
    Clock all{};
    for (const Wave& wave : waves)
      join(all, wave.clock);
    for (Wave& wave : waves)
      wave.clock = all;
  }

private:
  template <typename Work>
  static void forEachLane(const sim::MemoryAccess& event, Work work) {
    for (unsigned lane = 0; lane < laneCount; lane++)
      if ((event.lanes >> lane & 1) != 0)
        work(lane, event.addresses[lane]);
  }

  template <typename Work>
  static void forEachLane(const sim::LdsAccess& event, Work work) {
    for (uint32_t offset : std::span(event.offsets).first(event.offsetCount))
      for (unsigned lane = 0; lane < laneCount; lane++)
        if ((event.lanes >> lane & 1) != 0)
          work(lane, uint64_t{event.addresses[lane] + offset});
  }

  uint64_t tick(unsigned wave) { return ++waves[wave].clock[wave]; }

  void issue(unsigned wave) {
    waves[wave].inFlight.push_back(nullptr);
    retire(wave, vmcntLimit);
  }

  void retire(unsigned wave, unsigned allowed) {
    for (auto& queue = waves[wave].inFlight; queue.size() > allowed; queue.pop_front())
      if (queue.front() != nullptr)
        queue.front()->end = tick(wave);
  }

  template <typename Event>
  void acquire(Site site, const Event& event) {
    Wave& wave = waves[site.wave];
    if (event.kind != AccessKind::Write)
      forEachLane(event, [&](unsigned, uint64_t address) {
        join(originAt(site.address).acquires ? wave.clock : wave.forAcquireFence,
             released[address]);
      });
  }

  // A read-modify-write continues a release sequence, and a store starts a new one.
  template <typename Event>
  void release(Site site, const Event& event) {
    const Wave& wave = waves[site.wave];
    if (event.kind != AccessKind::Read)
      forEachLane(event, [&](unsigned, uint64_t address) {
        if (event.kind == AccessKind::Write)
          released[address] = {};
        join(released[address], originAt(site.address).releases ? wave.clock : wave.atReleaseFence);
      });
  }

  [[nodiscard]] bool races(const Access& earlier, const Access& later) const {
    if ((!earlier.writes && !later.writes) || (earlier.isAtomic && later.isAtomic))
      return false;
    if (earlier.wave == later.wave && earlier.isLoadToLds && later.isLoadToLds)
      return false;
    return earlier.end > waves[later.wave].clock[earlier.wave];
  }

  Access& record(const Access& made, const sim::LdsAccess& event) {
    Access& access = accesses.emplace_back(made);
    std::set<const Origin*> rivals;
    forEachLane(event, [&](unsigned, uint64_t address) {
      if (address + event.bytesPerLane > history.size())
        report("bounds", *access.origin, *access.origin);
      for (uint64_t at = address; at < address + event.bytesPerLane && at < history.size(); at++) {
        for (const Access* earlier : history[at])
          if (races(*earlier, access))
            rivals.insert(earlier->origin);
        std::erase_if(history[at], [&](const Access* earlier) {
          return earlier->origin == access.origin && earlier->wave == access.wave;
        });
        history[at].push_back(&access);
      }
    });
    for (const Origin* rival : rivals)
      report("race", *rival, *access.origin);
    return access;
  }

  void compareLanes(const Origin& origin, sim::LdsAccess store, uint32_t part) {
    store.offsets = {store.offsets[part]};
    store.offsetCount = 1;
    std::map<uint64_t, uint8_t> written;
    forEachLane(store, [&](unsigned lane, uint64_t address) {
      for (unsigned i = 0; i < store.bytesPerLane && address + i < history.size(); i++) {
        uint8_t value = store.data[part][i / 4 * laneCount + lane] >> i % 4 * 8;
        if (written.try_emplace(address + i, value).first->second != value)
          report("lanes", origin, origin);
      }
    });
  }

  void report(const std::string& kind, const Origin& first, const Origin& second) {
    findings.insert(kind + " " + first.line + " " + second.line);
  }

  std::array<Wave, maxWaves> waves;
  std::deque<Access> accesses;
  std::vector<std::vector<const Access*>> history; // By byte.
  std::map<uint64_t, Clock> released;              // By the address of an atomic variable.
  OriginLookup originAt;
  std::set<std::string>& findings;
};

} // namespace

std::unique_ptr<sim::WorkgroupObserver> judgeWorkgroup(uint32_t ldsBytes, OriginLookup originAt,
                                                       std::set<std::string>& findings) {
  return std::make_unique<Judge>(ldsBytes, std::move(originAt), findings);
}

} // namespace ldsrace::oracle
