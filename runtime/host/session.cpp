#include "runtime/host/session.h"

#include "runtime/capture/recorder.h"
#include "runtime/host/fatal.h"
#include "runtime/host/lookups.h"
#include "runtime/host/watcher.h"

#include <algorithm>
#include <atomic>
#include <pthread.h>
#include <utility>

namespace ldsrace::runtime {
namespace {

Options readOptions() try {
  return Options::fromEnvironment();
} catch (const std::invalid_argument& error) {
  fatal(error.what(), 2);
}

template <typename T>
T loadFromDevice(T& at) {
  return std::atomic_ref(at).load(std::memory_order_acquire);
}

/// The exit status without the driver. 0 keeps the program's own.
uint32_t exitStatusOf(const report::RaceRun& run, int ownStatus, const Options& options) {
  constexpr uint32_t warningsOnly = 4;
  if (run.verdict() == report::Verdict::Fail)
    return options.exitCode;
  if (ownStatus != 0 || options.incompleteExitCode == 0)
    return 0;
  if (!run.gaps.empty())
    return options.incompleteExitCode;
  return run.perturbationSeed ? warningsOnly : 0;
}

void countLaunch(Journal::Counters& counters, uint32_t id, const Launch& launch) {
  std::array<uint32_t, 3> shape{};
  if (const auto& details = launch.details)
    shape = {details->groupSize.x, details->groupSize.y, details->groupSize.z};
  if (counters.launches[id]++ != 0 && counters.shapes[id] != shape)
    shape = {};
  counters.shapes[id] = shape;
}

int currentDevice() {
  int device = 0;
  return HIP(hipGetDevice)(&device) == hipSuccess ? device : -1;
}

} // namespace

Session::Session() : options(readOptions()), journalFolder(std::getenv(journalFolderVariable)) {}

Session& Session::get() {
  static auto* const instance = new Session; // Static destructors can still launch kernels.
  return *instance;
}

Journal& Session::openJournal() {
  if (!journal) {
    journal = journalFolder != nullptr ? Journal::createIn(journalFolder) : Journal::inMemory();
    journal->counters().seed = options.seed;
    shown.emplace(options);
    if (ancestorsJournals.empty())
      watchForForks();
    else
      preparer.forgetJournal();
    if (journalFolder == nullptr)
      startWatcher([](int signal) { get().lookForFindings(signal); });
    if (std::optional<std::string> cause = whyLaunchesMayGoUnseen())
      journal->addGap({"unseen_launches", *cause});
  }
  // HIP is running by now, so this handler comes before its teardown. A launch from a later handler
  // registers it again.
  if (!std::exchange(concludesAtExit, true))
    on_exit([](int status, void*) { get().conclude(status & 0xff); }, nullptr);
  return *journal;
}

/// A child starts a journal of its own, if it launches anything. HIP is running by now, so our lock
/// is taken before any of its own, as in a launch.
void Session::watchForForks() {
  pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                 [] {
                   Session& child = get();
                   if (child.journal)
                     child.ancestorsJournals.push_back(*std::exchange(child.journal, std::nullopt));
                   child.activity.clear();
                   child.collected = 0;
                   child.mutex.unlock();
                 });
}

hipError_t Session::launch(std::span<Launch> launches, hipStream_t stream, bool isGraph,
                           const std::function<hipError_t()>& submit) {
  auto checked = [&] { return launchChecked(launches, stream, isGraph, submit); };
  capture::Recorder* recorder = capture::Recorder::get();
  return recorder != nullptr ? recorder->launch(launches, stream, checked) : checked();
}

hipError_t Session::launchChecked(std::span<Launch> launches, hipStream_t stream, bool isGraph,
                                  const std::function<hipError_t()>& submit) {
  collect();
  hipStreamCaptureStatus capture = hipStreamCaptureStatusNone;
  hipError_t status = HIP(hipStreamIsCapturing)(stream, &capture);
  if (status == hipErrorStreamCaptureImplicit)
    return submit(); // Which fails in the same way.
  int device = status == hipSuccess ? HIP(hipGetStreamDeviceId)(stream) : currentDevice();

  std::unique_lock lock(mutex);
  if (capture != hipStreamCaptureStatusNone) {
    capturingDevices.insert(device);
    lock.unlock();
    return submit();
  }

  std::vector<uint32_t> ids;
  try {
    Journal& open = openJournal();
    for (Launch& launch : launches) {
      ids.push_back(preparer.prepare(open, launch, device));
      // A node runs on the device that it was captured on, which HIP does not reveal.
      if (isGraph)
        for (int other : capturingDevices)
          preparer.prepare(open, launch, other);
    }
  } catch (const std::runtime_error& error) {
    fatal(error.what());
  }
  // Counted first, because a kernel that faults can end the process before `submit` returns.
  Journal::Counters& counters = journal->counters();
  for (size_t index = 0; index < ids.size(); ++index)
    countLaunch(counters, ids[index], launches[index]);
  ++activity[device].begun;
  counters.mayBeRunning = 1;

  lock.unlock();
  status = submit();
  lock.lock();
  ++activity[device].submitted;
  if (status != hipSuccess)
    for (uint32_t id : ids)
      --counters.launches[id];
  return status;
}

hipError_t Session::synchroniseDevice(const std::function<hipError_t()>& synchronise) {
  int device = currentDevice();
  std::unique_lock lock(mutex);
  uint64_t submitted = activity[device].submitted;
  lock.unlock();
  hipError_t status = synchronise();
  lock.lock();
  if (status == hipSuccess && journal) {
    activity[device].finished = std::max(activity[device].finished, submitted);
    journal->counters().mayBeRunning = std::ranges::any_of(
        activity, [](const auto& entry) { return entry.second.finished != entry.second.begun; });
  }
  lock.unlock();
  collect();
  return status;
}

void Session::forgetCurrentDevice() {
  int device = currentDevice();
  changeCode([&](LaunchPreparer& code) { code.forgetDevice(device); });
}

void Session::showNewFindings() {
  FindingBuffer& buffer = journal->counters().findings;
  uint32_t size = std::min(loadFromDevice(buffer.size), FindingBuffer::capacity);
  for (; collected < size && loadFromDevice(buffer.findings[collected].complete) != 0;
       ++collected) {
    const report::LdsFinding* finding = shown->addFinding(*journal, collected);
    if (finding == nullptr || journalFolder != nullptr)
      continue;
    std::fputs(text.finding(*finding).c_str(), stderr);
    if (finding->isRace())
      family.noteRace();
  }
}

void Session::collect() {
  std::unique_lock lock(mutex);
  if (!journal || (journalFolder != nullptr && !options.haltOnRace))
    return;
  showNewFindings();
  if (shown->hasHalted()) {
    std::fflush(nullptr);
    std::_Exit(static_cast<int>(options.exitCode));
  }
}

report::RaceRun Session::printConclusion(std::optional<report::Gap> howItEnded) {
  Summary summary(options);
  summary.add(*journal);
  if (howItEnded)
    summary.addGap(std::move(*howItEnded));
  if (family.hasChildFoundRace())
    summary.addGap({"child_failed", "a forked process found a race"});
  report::RaceRun run = summary.result();
  std::fputs(text.conclusion(run).c_str(), stderr);
  return run;
}

void Session::lookForFindings(int fatalSignal) {
  std::scoped_lock lock(mutex);
  showNewFindings();
  if (fatalSignal != 0)
    printConclusion(report::gapOfReturnCode(-fatalSignal));
}

void Session::conclude(int status) {
  std::unique_lock lock(mutex);
  concludesAtExit = false;
  if (!journal) // A forked child inherits its parent's exit handlers.
    return;
  std::map<int, DeviceActivity> devices = activity;
  lock.unlock();
  for (const auto& [device, launches] : devices)
    if (launches.finished != launches.begun && HIP(hipSetDevice)(device) == hipSuccess)
      (void)synchroniseDevice(HIP(hipDeviceSynchronize)); // A failure leaves mayBeRunning set.
  collect();
  if (journalFolder != nullptr)
    return;

  lock.lock();
  report::RaceRun run = printConclusion(report::gapOfReturnCode(status));
  lock.unlock();
  uint32_t ours = exitStatusOf(run, status, options);
  if (ours == 0)
    return;
  // glibc lets a handler call exit: the remaining handlers run, and the new status stands. But
  // after a device fault HIP's teardown may end the process in its own way.
  std::fflush(nullptr);
  (journal->counters().mayBeRunning != 0 ? std::_Exit : std::exit)(static_cast<int>(ours));
}

} // namespace ldsrace::runtime
