// One resident workgroup. Its waves take turns on the calling thread, in an order and for time
// slices that depend only on the seed and the workgroup's number.
#pragma once

#include "simulator/exec/dispatch_setup.h"

#include <llvm/ADT/DenseSet.h>

#include <random>

namespace ldsrace::sim {

/// Can be started again and again, for any dispatch, and keeps its memory in between.
class Workgroup { // NOLINT(bugprone-random-generator-seed): `start` seeds it.
public:
  enum class Outcome {
    Ended,
    Progressing,
    /// Every wave that could run has slept, so it probably waits for someone else.
    Sleeping,
    /// Every wave is in a state that it was in before.
    Spinning
  };

  void start(const DispatchSetup& dispatch, u64 number);
  /// Runs for some thousand instructions per wave. Throws a `Fault` if a wave does.
  Outcome runQuantum();
  u64 instructionCount() const;
  /// Blames a wave that spins.
  Fault deadlock();
  /// Lets go of the dispatch, which may then end.
  void stop() { observer.reset(); }

private:
  u32 draw() { return random() >> 32; }
  void runSlice(Wave& wave);
  void wake(Wave::State state);
  Outcome pause(Outcome unlessSpinning);
  bool repeatsItself();
  Fault describe(const Wave& wave, const WaveFault& fault) const;
  std::span<const std::unique_ptr<Wave>> activeWaves() const { return {waves.data(), waveCount}; }

  const DispatchSetup* setup = nullptr;
  std::optional<u64> dispatchId;
  WorkgroupInfo info;
  WorkgroupContext context;
  std::unique_ptr<WorkgroupObserver> observer;
  Trail noTrail;
  std::vector<std::unique_ptr<Wave>> waves;
  size_t waveCount = 0;
  std::vector<Wave*> ready;
  std::vector<Row> lds;
  std::unique_ptr<Row[]> scratch;
  size_t scratchRows = 0;
  /// Hashes of the states in which waves ended earlier quanta.
  llvm::DenseSet<u64> pastStates;
  /// Knuth's MMIX generator, whose high bits are good and cost one multiplication.
  std::linear_congruential_engine<u64, 6364136223846793005, 1442695040888963407, 0> random;
  u32 turn = 0;
};

} // namespace ldsrace::sim
