// The lattice of the counter dataflow: which operations may be outstanding, and how old each is.
#pragma once

#include "waitcheck/graph.h"

namespace ldsrace::waitcheck {

enum class Queue : uint8_t {
  // In order. A wait for N retires an operation with N or more behind it in its queue.
  Vector,
  Ds,
  // In no order, so only a wait for zero retires them. A FLAT operation is in both.
  UnorderedVm,
  UnorderedLgkm,
};
constexpr std::array allQueues{Queue::Vector, Queue::Ds, Queue::UnorderedVm, Queue::UnorderedLgkm};

constexpr bool usesVmcnt(Queue queue) {
  return queue == Queue::Vector || queue == Queue::UnorderedVm;
}

/// Issue stalls rather than overflow a counter, so an operation of this age has retired.
constexpr unsigned retirementAge(Queue queue) {
  return queue == Queue::Vector ? isa::WaitCounts::maxVm
         : queue == Queue::Ds   ? isa::WaitCounts::maxLgkm
                                : 1;
}

using EventId = uint32_t;

/// A memory operation or a barrier, at one place in the graph.
struct Event {
  const Step* step = nullptr;
  isa::RegisterRange destination;
  FootprintId footprint = 0;
  Bounds bounds;
  bool isCulprit = false;
  /// If this is the share that some waves have in another event, that one.
  EventId whole = 0;
};

/// An outstanding operation, in one word so that sets of them sort and merge quickly.
///
///   63        37 36   35 34    9  8            7              6   0
///   | exposedAt | queue | event | passedGuess | isFromCaller | age |
struct Pending {
  uint64_t age : 7 = 0;
  uint64_t isFromCaller : 1 = 0;
  /// It has come this way only if a branch does what it may never do.
  uint64_t passedGuess : 1 = 0;
  uint64_t event : 26 = 0;
  uint64_t queueNumber : 2 = 0;
  /// For an LDS access that was outstanding at the last barrier, that barrier, and otherwise 0.
  /// Other waves cannot tell when it retires, so no wait clears it and it keeps its age.
  uint64_t exposedAt : 27 = 0;

  [[nodiscard]] Queue queue() const { return static_cast<Queue>(queueNumber); }
  /// The weakest wait that retires it.
  [[nodiscard]] isa::WaitCounts requiredWait() const {
    auto count = static_cast<uint8_t>(age);
    return usesVmcnt(queue()) ? isa::WaitCounts{.vm = count} : isa::WaitCounts{.lgkm = count};
  }
  [[nodiscard]] uint64_t word() const { return std::bit_cast<uint64_t>(*this); }
  [[nodiscard]] bool isSameButForAge(Pending other) const { return (word() ^ other.word()) < 128; }
  bool operator==(Pending other) const { return word() == other.word(); }
  bool operator<(Pending other) const { return word() < other.word(); }
};

/// In order, and each operation once, with the least age that it has on any path.
using PendingSet = std::vector<Pending>;

/// Makes a PendingSet of any list.
void normalize(std::vector<Pending>& list);
/// Returns whether `into` changed.
bool join(PendingSet& into, const PendingSet& other);

/// A PendingSet in the form that suits stepping through a block: ageing and waiting move a clock,
/// and retired operations are swept out later.
class Scoreboard {
public:
  explicit Scoreboard(const std::vector<Event>& events) : events(events) {}

  void load(const PendingSet& set);
  void store(PendingSet& set);

  /// Ages the queue, as each operation that enters it does.
  void advance(Queue queue) {
    ++lineOf(queue).clock;
    retire(queue, retirementAge(queue));
  }
  void add(Pending operation) {
    Line& line = lineOf(operation.queue());
    line.entries.emplace_back() = {operation, line.clock - static_cast<int>(operation.age)};
    if (isa::RegisterRange destination = events[operation.event].destination; !destination.empty())
      registers.add(destination);
  }
  void wait(isa::WaitCounts counts);
  void passBarrier(EventId barrier);

  /// The destinations of outstanding loads, and perhaps of some that have retired.
  [[nodiscard]] const RegisterSet& recentDestinations() const { return registers; }
  /// The destinations of outstanding loads, and no others.
  const RegisterSet& destinations();

  /// Visits operations, and drops those for which `visit` returns true.
  void dropIf(Queue queue, auto visit) {
    Line& line = lineOf(queue);
    sweep(line);
    registersAreStale |= std::erase_if(line.entries, [&](const Entry& entry) {
                           return visit(line.aged(entry));
                         }) != 0;
  }
  void dropExposedIf(auto visit) { std::erase_if(exposed, visit); }

private:
  struct Entry {
    Pending operation;
    int issuedAt;
  };

  struct Line {
    std::vector<Entry> entries;
    int clock = 0;
    /// What was issued before this time has retired.
    int horizon = INT_MIN;
    int sweptUpTo = INT_MIN;

    [[nodiscard]] Pending aged(const Entry& entry) const {
      Pending operation = entry.operation;
      operation.age = clock - entry.issuedAt;
      return operation;
    }
  };

  Line& lineOf(Queue queue) { return lines[static_cast<unsigned>(queue)]; }
  void retire(Queue queue, unsigned minimumAge) {
    Line& line = lineOf(queue);
    line.horizon = std::max(line.horizon, line.clock - static_cast<int>(minimumAge) + 1);
  }
  void sweep(Line& line);

  const std::vector<Event>& events;
  std::array<Line, allQueues.size()> lines;
  std::vector<Pending> exposed;
  RegisterSet registers;
  bool registersAreStale = false;
};

} // namespace ldsrace::waitcheck
