// Finds registers that are used before the wait for their load.
//
// What a wave has outstanding depends only on the path that it took, and all waves take much the
// same paths. So each set of outstanding loads is a state of an automaton, which is built as waves
// run: a span is examined once for each state in which it is entered, and after that costs a
// look-up.
#pragma once

#include "simulator/observers/span.h"
#include "waitcheck/result.h"

#include <llvm/ADT/DenseMap.h>

#include <map>

namespace ldsrace::observer {

/// For one thread at a time.
class WaitStates {
public:
  struct Hazard {
    waitcheck::Finding finding;
    /// Null unless the two instructions can avoid each other by using different lanes.
    const Span* producerSpan = nullptr;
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

  /// What happens to a wave that runs a span from some state.
  struct Passage {
    [[nodiscard]] bool isPlain() const { return !reissues && hazards.empty(); }

    WaitState after = WaitState::Idle;
    /// The span issues a load that is still outstanding from the last time.
    bool reissues = false;
    std::vector<Hazard> hazards;
  };

  WaitStates() { intern({}); }

  /// The state after the span, if a plain passage from `before` was taken lately. Else unknown.
  static WaitState shortcut(const Span& span, WaitState before) {
    const auto& [latest, other] = span.passages;
    return latest.before == before  ? latest.after
           : other.before == before ? other.after
                                    : WaitState::Unknown;
  }
  /// The result lasts until the next call.
  const Passage& follow(WaitState before, Span& span);

  [[nodiscard]] bool isLarge() const { return passages.size() > 100'000; }
  /// Forgets all states. It replaces those given by ones with the same loads.
  void keepOnly(std::span<WaitState* const> kept, Spans& spans);

private:
  WaitState intern(std::vector<Load> loads);
  [[nodiscard]] const std::vector<Load>& loadsOf(WaitState state) const {
    return *loadSets[static_cast<size_t>(state)];
  }
  Passage examine(WaitState before, const Span& span);

  std::map<std::vector<Load>, WaitState> states;
  std::vector<const std::vector<Load>*> loadSets;
  llvm::DenseMap<std::pair<const Span*, uint32_t>, Passage> passages;
};

} // namespace ldsrace::observer
