// Follows the vmcnt of the uninstrumented program. The real counter is of no use, because the
// instrumentation's own loads and waits move it.
//
// The plugin reads the final code of an uninstrumented clone, and gives each point of interest one
// Step for every checkpoint that can be the last one before it.
#pragma once

#include "runtime/device/clocks.h"

namespace ldsrace::runtime {

inline void makeCheckpoint(Wave& wave, uint32_t checkpoint) {
  wave.checkpoint = checkpoint;
  wave.atCheckpoint = wave.now;
  wave.retiredAtCheckpoint = ownTime(wave, Clock::RetiredLoads);
  wave.maybeRetiredAtCheckpoint = ownTime(wave, Clock::MaybeRetiredLoads);
}

/// For code whose operations and waits are unknown: any of the loads so far may have retired.
inline void loseTrack(Wave& wave) {
  wave.now.issued = larger(wave.now.issued, wave.nextLoad);
  ownTime(wave, Clock::MaybeRetiredLoads) = wave.now.issued;
}

inline void retireEverything(Wave& wave) {
  loseTrack(wave);
  ownTime(wave, Clock::RetiredLoads) = wave.now.issued;
}

/// Moves to a point that `steps` lead to. Returns false if none starts at the wave's checkpoint.
inline bool takeStep(Wave& wave, const Step* steps, uint32_t stepCount, uint32_t firstSite) {
  const Step* end = steps + stepCount;
  while (steps != end && steps->checkpoint != wave.checkpoint)
    ++steps;
  if (steps == end) {
    loseTrack(wave);
    return false;
  }

  auto origin = int32_t(wave.atCheckpoint.issued);
  auto position = [&](int32_t offset) -> uint32_t {
    return origin + offset > 0 ? origin + offset : 0;
  };
  wave.now = {withinTimeLimit(wave, position(steps->issued)), wave.atCheckpoint.strongestWait};
  Wait wait = steps->strongestWait;
  wait.issued += origin;
  if (wait.site != 0 && wait.isAtLeastAsStrongAs(wave.now.strongestWait))
    wave.now.strongestWait = {firstSite + wait.site - 1, wait.count, wait.issued};
  ownTime(wave, Clock::RetiredLoads) = larger(wave.retiredAtCheckpoint, position(steps->retired));
  ownTime(wave, Clock::MaybeRetiredLoads) =
      larger(wave.maybeRetiredAtCheckpoint, position(steps->maybeRetired));
  return true;
}

} // namespace ldsrace::runtime
