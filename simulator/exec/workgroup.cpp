#include "simulator/exec/workgroup.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/Support/xxhash.h>

namespace ldsrace::sim {

static constexpr u64 quantumPerWave = 8192;
static constexpr u64 shortestSlice = 16;
static constexpr u64 longSlice = 1 << 22;
static constexpr unsigned sliceDoublings = 9;
static constexpr size_t statesRememberedPerWave = 2048;

static u64 hashBytes(const void* bytes, size_t size) {
  return llvm::xxh3_64bits({static_cast<const u8*>(bytes), size});
}

void Workgroup::start(const DispatchSetup& dispatch, u64 number) {
  setup = &dispatch;
  info = dispatch.workgroup(number);
  if (std::exchange(dispatchId, dispatch.id) != dispatch.id)
    context = {.code = &dispatch.code, .host = &dispatch.dispatch.host};
  context.writes = dispatch.dispatch.writes;
  context.computeUnit = number % device::computeUnits;
  if (const auto& beginWorkgroup = dispatch.dispatch.observation.beginWorkgroup)
    observer = beginWorkgroup(info);
  context.observer = observer.get();
  const std::array seeds{dispatch.options.seed, number};
  random.seed(hashBytes(seeds.data(), sizeof(seeds)));
  turn = 0;

  // The hardware's range check covers whole granules. Beyond what was asked for, reads give zero.
  const u32 ldsBytes = llvm::alignTo(info.ldsBytes, device::ldsGranuleBytes);
  lds.resize(std::max(lds.size(), ldsBytes / sizeof(Row) + 1));
  auto* ldsStart = reinterpret_cast<u8*>(lds.data());
  std::fill(std::fill_n(ldsStart, info.ldsBytes, leftoverByte), ldsStart + ldsBytes, 0);

  waveCount = llvm::divideCeil(info.size[0] * info.size[1] * info.size[2], laneCount);
  const size_t rowsPerWave = dispatch.scratchBytes / sizeof(u32);
  if (scratchRows < waveCount * rowsPerWave) {
    scratchRows = waveCount * rowsPerWave;
    scratch = std::make_unique_for_overwrite<Row[]>(scratchRows);
  }
  while (waves.size() < waveCount) {
    Wave& wave = *waves.emplace_back(std::make_unique_for_overwrite<Wave>());
    wave.index = waves.size() - 1;
    wave.group = &context;
    for (const auto [index, value] : llvm::enumerate(rowConstants))
      wave.row(RowId::constant(index)).lanes.fill(value);
  }
  pastStates.clear();
  ready.clear();
  for (const auto& wave : activeWaves()) {
    wave->lds = ldsStart;
    wave->ldsBytes = ldsBytes;
    wave->scratch = scratch.get() + wave->index * rowsPerWave;
    wave->scratchBytes = dispatch.scratchBytes;
    Trail* trail = observer ? observer->trailOf(wave->index) : nullptr;
    wave->trail = trail ? trail : &noTrail;
    if (dispatch.options.lateLoads && !wave->pending)
      wave->pending = std::make_unique_for_overwrite<PendingLoads>();
    if (wave->pending)
      wave->pending->clear();
    dispatch.startWave(*wave, info);
    ready.push_back(wave.get());
  }
}

Workgroup::Outcome Workgroup::runQuantum() {
  context.ranges.refresh(setup->memory);
  wake(Wave::State::Sleeping);
  const u64 quantum = (setup->options.longSlices ? longSlice : quantumPerWave) * waveCount;
  for (u64 executed = 0; executed < quantum;) {
    if (ready.empty()) {
      auto anyWave = [&](Wave::State state) {
        return llvm::any_of(activeWaves(), [&](const auto& wave) { return wave->state == state; });
      };
      if (anyWave(Wave::State::Sleeping))
        return pause(Outcome::Sleeping);
      wake(Wave::State::AtBarrier);
      if (ready.empty()) {
        if (observer)
          observer->endWorkgroup();
        return Outcome::Ended;
      }
      if (observer)
        observer->openBarrier();
    }
    Wave*& slot =
        ready[(setup->options.lockstep ? ++turn : draw()) % static_cast<u32>(ready.size())];
    Wave& wave = *slot;
    const u64 before = wave.executed;
    runSlice(wave);
    executed += wave.executed - before;
    if (wave.state != Wave::State::Ready) {
      slot = ready.back();
      ready.pop_back();
    }
  }
  return pause(Outcome::Progressing);
}

Workgroup::Outcome Workgroup::pause(Outcome unlessSpinning) {
  if (observer)
    observer->pause();
  return repeatsItself() ? Outcome::Spinning : unlessSpinning;
}

void Workgroup::runSlice(Wave& wave) {
  const u32 bits = draw();
  const u64 slice = setup->options.longSlices
                        ? longSlice
                        : (shortestSlice << bits % sliceDoublings) + bits / 256 % shortestSlice;
  wave.sliceEnd = setup->options.lockstep ? 0 : wave.executed + slice;
  try {
    wave.resumeAt->run(wave, wave.resumeAt);
  } catch (const WaveFault& fault) {
    throw describe(wave, fault);
  }
}

void Workgroup::wake(Wave::State state) {
  for (const auto& wave : activeWaves())
    if (wave->state == state) {
      wave->state = Wave::State::Ready;
      ready.push_back(wave.get());
    }
}

bool Workgroup::repeatsItself() {
  if (pastStates.size() > statesRememberedPerWave * waveCount)
    pastStates.clear();
  // DenseSet reserves the two highest values.
  auto isNew = [&](u64 hash) { return pastStates.insert(hash >> 1).second; };
  bool repeats = true;
  for (const auto& wave : activeWaves()) {
    // Scalar registers come first because they are few, and in most loops they change.
    const std::array parts{u64{wave->index}, u64{wave->resumeAt->address},
                           hashBytes(wave->scalars.data(), scalar::zero * sizeof(u32))};
    const u64 hash = hashBytes(parts.data(), sizeof(parts));
    if (isNew(hash) ||
        isNew(hash ^ hashBytes(wave->rows(RowId::vgpr(0)), setup->vgprCount * sizeof(Row))))
      repeats = false;
  }
  return repeats;
}

u64 Workgroup::instructionCount() const {
  u64 count = 0;
  for (const auto& wave : activeWaves())
    count += wave->executed;
  return count;
}

Fault Workgroup::deadlock() {
  Wave& wave = **std::ranges::min_element(activeWaves(), {}, &Wave::state);
  // Some of the loop may have no source line, such as a library's code.
  constexpr unsigned attempts = 200;
  for (unsigned attempt = 0; attempt < attempts && wave.state <= Wave::State::Sleeping &&
                             setup->kernel.program->sourceOf(wave.resumeAt->address).empty();
       ++attempt)
    runSlice(wave);
  return describe(wave, {Fault::Kind::Deadlock, wave.resumeAt->address,
                         "deadlock: every wave spins or waits for one that does"});
}

Fault Workgroup::describe(const Wave& wave, const WaveFault& fault) const {
  return {fault.kind, fmt::format("{} at {}, wave {} of workgroup ({})", fault.cause,
                                  setup->kernel.program->describe(fault.address), wave.index,
                                  fmt::join(info.id, ","))};
}

} // namespace ldsrace::sim
