// Numbers what the counter dataflow follows: the operations and barriers of a graph, and the
// stand-ins that it makes for them.
#pragma once

#include "waitcheck/footprints.h"
#include "waitcheck/pending.h"

namespace ldsrace::waitcheck {

/// The first events are probes, which stand for a caller's operations: one for all that are exposed
/// at a barrier, and one for each queue and age.
constexpr EventId exposedProbe = 1;
constexpr EventId firstRealEvent = 2 + allQueues.size() * retirementAge(Queue::Vector);

inline EventId probeFor(Pending operation) {
  return operation.exposedAt != 0 ? exposedProbe
                                  : 2 + operation.age * allQueues.size() + operation.queueNumber;
}
inline bool isProbe(Pending operation) { return operation.event < firstRealEvent; }
const PendingSet& allProbes();

class Events {
public:
  /// With footprints, events have no destinations.
  explicit Events(Footprints* footprints);

  Event& operator[](EventId id) { return list[id]; }
  const Event& operator[](EventId id) const { return list[id]; }
  [[nodiscard]] const std::vector<Event>& all() const { return list; }

  /// Returns the first of the block's events. The others follow it in order.
  EventId add(const Block& block);

  /// What some waves take along when the others go another way.
  PendingSet shareOf(WaveSet waves, const PendingSet& set);
  [[nodiscard]] EventId wholeOf(EventId id) const {
    return list[id].whole != 0 ? list[id].whole : id;
  }

  /// Of operations with one destination and kind of access to LDS, the youngest is the last to
  /// retire. Without footprints it has every hazard that the others have.
  [[nodiscard]] PendingSet youngestOfEachKind(PendingSet set) const;
  /// Makes a culprit of each event that one may have stood for.
  void blameAllOfKind();

  /// The set with each queue's accesses as one, which may touch any byte.
  PendingSet crowded(PendingSet set);
  [[nodiscard]] bool isCrowd(Pending operation) const {
    return operation.event == crowds[operation.queueNumber];
  }

private:
  /// Zero if they have none.
  EventId shareOf(WaveSet waves, EventId id);

  Footprints* footprints;
  std::vector<Event> list;
  llvm::DenseMap<std::pair<EventId, WaveSet>, EventId> shares;
  std::array<EventId, allQueues.size()> crowds{}; ///< By queue. Zero until it has one.
  EventId crowdsBarrier = 0;
};

} // namespace ldsrace::waitcheck
