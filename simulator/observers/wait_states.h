// Finds registers that are used before the wait for their load.
//
// What a wave has outstanding depends only on the path that it took, and all waves take much the
// same paths. So each set of outstanding loads is a state of an automaton, which is built as waves
// run: a span is examined once for each state in which it is entered, and after that costs a
// look-up.
#pragma once

#include "runtime/layout.h"
#include "simulator/observer.h"
#include "simulator/observers/code.h"
#include "waitcheck/result.h"

#include <llvm/ADT/SmallVector.h>

#include <map>

namespace ldsrace::observer {

using runtime::maxWaves;

/// The instructions of a sim::CodeSpan that are not skipped.
struct Span {
  /// The vector memory operations that come before that address. `flat_` ones finish in any order,
  /// so they say nothing about others and do not count.
  [[nodiscard]] uint32_t vectorMemoryBefore(uint32_t address) const;

  uint32_t vectorMemoryCount = 0;
  /// What the first instruction leaves outstanding. Issue stalls before the counter overflows.
  uint8_t vmcnt = isa::WaitCounts::maxVm;
  bool indexesRegisters = false;
  /// EXEC when each wave was last here.
  std::array<uint64_t, maxWaves> lanes{};
  std::vector<const Op*> ops;
};

/// For one thread at a time.
class WaitStates {
public:
  struct Hazard {
    waitcheck::Finding finding;
    /// Null unless the two instructions can avoid each other by using different lanes.
    const Span* producerSpan = nullptr;
  };

  struct State;

  struct Transition {
    const sim::CodeSpan* key = nullptr;
    Span* span = nullptr;
    State* next = nullptr;
    std::vector<Hazard> hazards;
  };

  /// A load that has not been waited for. Its age counts later operations of its own queue.
  struct Load {
    const Op* op = nullptr;
    const Span* span = nullptr;
    uint8_t age = 0;
    bool awaitsVm = false;
    bool awaitsLgkm = false;

    auto operator<=>(const Load&) const = default;
  };

  struct State {
    llvm::SmallVector<Transition, 2> transitions;
    const std::vector<Load>* loads = nullptr;
  };

  explicit WaitStates(Code& code) : code(code) {}

  State& start() { return stateOf({}); }

  const Transition& follow(State& from, const sim::CodeSpan& span) {
    for (const Transition& transition : from.transitions)
      if (transition.key == &span)
        return transition;
    return addTransition(from, span);
  }

  [[nodiscard]] bool isLarge() const { return states.size() > 100'000; }
  /// Forgets all states but those given, which it replaces.
  void keepOnly(std::span<State*> kept);

private:
  State& stateOf(std::vector<Load> loads);
  Span& spanOf(const sim::CodeSpan& key);
  const Transition& addTransition(State& from, const sim::CodeSpan& key);

  Code& code;
  std::unordered_map<const sim::CodeSpan*, Span> spans;
  std::map<std::vector<Load>, State> states;
};

} // namespace ldsrace::observer
