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
constexpr unsigned queueCount = 4;

constexpr bool usesVmcnt(Queue queue) {
  return queue == Queue::Vector || queue == Queue::UnorderedVm;
}

/// Issue stalls rather than overflow a counter, so an operation of this age has retired.
constexpr unsigned retirementAge(Queue queue) {
  return queue == Queue::Vector ? isa::WaitCounts::maxVm
         : queue == Queue::Ds   ? isa::WaitCounts::maxLgkm
                                : 1;
}

struct Pending {
  /// Null for a probe, which stands for any of a caller's operations (see counter_flow.cpp).
  const Step* producer = nullptr;
  /// Set for an LDS access that was outstanding at the last barrier. Other waves cannot tell when
  /// it retires, so no wait clears it, and it keeps the age that it had there.
  const Step* exposedAt = nullptr;
  FootprintId footprint = 0;
  Queue queue = Queue::Vector;
  uint8_t age = 0;
  bool isFromCaller = false;

  /// The weakest wait that retires it.
  [[nodiscard]] isa::WaitCounts requiredWait() const {
    return usesVmcnt(queue) ? isa::WaitCounts{.vm = age} : isa::WaitCounts{.lgkm = age};
  }
  bool operator==(const Pending&) const = default;
};

/// Each operation once, with the least age that it has on any path. The oldest come first.
using PendingSet = std::vector<Pending>;

/// Returns whether `into` changed. `other` may be in any order.
bool join(PendingSet& into, llvm::ArrayRef<Pending> other);

/// A PendingSet in the form that suits stepping through a block.
class Scoreboard {
public:
  void load(llvm::ArrayRef<Pending> set);
  void store(PendingSet& set) const;

  /// Ages the queue, as each operation that enters it does.
  void advance(Queue queue);
  void add(const Pending& operation);
  void wait(isa::WaitCounts counts);
  void passBarrier(const Step& barrier);

  /// Whether an outstanding load may write what `touches` finds in a RegisterSet.
  bool mayConflict(auto touches) {
    return touches(registers) && (!registersAreStale || touches(refreshRegisters()));
  }

  /// Visits operations, and drops those for which `visit` returns true.
  void dropIf(Queue queue, auto visit) {
    Line& line = lines[static_cast<unsigned>(queue)];
    auto kept = std::remove_if(line.entries.begin() + line.oldest, line.entries.end(),
                               [&](const Entry& entry) { return visit(line.aged(entry)); });
    registersAreStale |= kept != line.entries.end();
    line.entries.erase(kept, line.entries.end());
  }
  void dropExposedIf(auto visit) { std::erase_if(exposed, visit); }

private:
  struct Entry {
    Pending operation;
    int issuedAt;
  };

  struct Line {
    std::vector<Entry> entries; ///< Oldest first. Those before `oldest` have retired.
    size_t oldest = 0;
    int clock = 0;

    [[nodiscard]] llvm::ArrayRef<Entry> outstanding() const {
      return llvm::ArrayRef(entries).drop_front(oldest);
    }
    [[nodiscard]] Pending aged(const Entry& entry) const {
      Pending operation = entry.operation;
      operation.age = clock - entry.issuedAt;
      return operation;
    }
  };

  void retire(Queue queue, unsigned minimumAge);
  const RegisterSet& refreshRegisters();

  std::array<Line, queueCount> lines;
  std::vector<Pending> exposed;
  /// The destinations of outstanding loads and, while stale, of some that have retired.
  RegisterSet registers;
  bool registersAreStale = false;
};

} // namespace ldsrace::waitcheck
