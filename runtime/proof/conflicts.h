// Finds the sites that may race, or go out of bounds, among the accesses between two barriers.
#pragma once

#include "runtime/proof/prover.h"
#include "runtime/proof/values.h"

#include <set>

namespace ldsrace::proof {

class ConflictFinder {
public:
  using AccessId = uint32_t;

  ConflictFinder(const Program& program, const LaunchShape& launch, const ValueTable& values,
                 Fuel& fuel);

  /// Names one execution of an access by `threads`, and checks what needs no other access.
  AccessId add(const Event& event, ValueTable::Id pointer, ValueTable::Id bytes,
               const Threads& threads);
  /// A pending load to LDS conflicts even with its own wave's accesses.
  void checkAgainstLoad(AccessId id, AccessId loadId);
  /// `interval` is sorted.
  void check(const std::vector<AccessId>& interval);

  Proof proof;
  /// An unproven site has exact addresses, so more exact control flow might prove it.
  bool blamesControlFlow = false;

private:
  /// Bytes of all variables, laid end to end.
  struct Span {
    uint32_t begin;
    uint32_t end;
    uint32_t wave;
  };

  struct Access {
    const Event* event;
    bool isExact = true;
    uint32_t waves = 0;
    uint32_t strayWaves = 0; ///< Those that may leave their variable, and so touch anything.
    uint32_t edges = 0;      ///< Of all spans, ORed: it shows their common alignment.
    Span extent = {~0U, 0, 0};
    std::vector<Span> spans;
  };

  /// The waves that access something, for each kind of access.
  using Waves = std::array<uint32_t, 4>;

  Access locate(const Event& event, const Value& pointer, const Value& bytes,
                const Threads& threads);
  void blame(const Access& access);
  void compareSpans(const std::vector<const Access*>& accesses);

  const Program& program;
  const ValueTable& values;
  Fuel& fuel;
  uint32_t threadCount;
  std::vector<uint32_t> variableStarts; ///< And the end of the last.
  std::vector<uint32_t> variableBytes;

  std::unordered_map<Threads, uint32_t> threadSets;
  std::map<std::tuple<const Event*, ValueTable::Id, ValueTable::Id, uint32_t>, AccessId> accessIds;
  std::vector<Access> accesses;
  std::set<std::vector<AccessId>> checkedIntervals;
  std::vector<Waves> granules;
};

} // namespace ldsrace::proof
