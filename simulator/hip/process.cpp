// A fault ends the process, but exit handlers must still run, because the race runtime prints its
// findings there. They may need a lock that the program holds around a HIP call, or join a thread
// that is inside one. So `exit` is called on a new thread. The program's own threads pause, so that
// they do not carry on with failed calls, but only for a while, in case the handlers wait for them.
#include "simulator/hip/process.h"

#include "simulator/environment.h"
#include "simulator/hip/event_log.h"
#include "simulator/hip/queue.h"
#include "simulator/launch.h"

#include <pthread.h>
#include <unistd.h>

#include <set>
#include <thread>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Drops the static destructors of this library and of its LLVM. Streams may still be running when
/// those would be called, and later exit handlers may still use HIP.
int ignoreStaticDestructor(void (*)(void*), void*, void*) asm("__wrap___cxa_atexit");
int ignoreStaticDestructor(void (*)(void*), void*, void*) { return 0; }

namespace ldsrace::hip {
namespace {

constexpr int noVerdictStatus = 3;
constexpr int maxDevices = 8;
constexpr size_t maxPadding = 1 << 30;
constexpr auto mainThreadPause = 2s;
constexpr auto otherThreadPause = 200ms;
constexpr auto exitHandlerLimit = 20s;

std::atomic<hipError_t> stopError = hipSuccess;
std::atomic<Clock::time_point> stopTime;
std::atomic_flag exitHasBegun;
thread_local bool thisThreadExits = false;

struct Totals {
  uint64_t launches = 0;
  uint64_t waveInstructions = 0;
  double kernelSeconds = 0;
};

std::mutex logMutex;
std::set<std::string> loggedKernels;
Totals totals;

uint64_t readSetting(const char* variable, uint64_t byDefault, uint64_t least, uint64_t most) {
  llvm::StringRef text = std::getenv(variable);
  uint64_t value = byDefault;
  if (!text.empty() && (text.getAsInteger(10, value) || value < least || value > most)) {
    reportFault(std::string(variable) + " is '" + text.str() + "', but must be a number from " +
                std::to_string(least) + " to " + std::to_string(most));
    exitWithoutVerdict();
  }
  return value;
}

bool isMainThread() { return gettid() == getpid(); }

/// `exit` destroys the calling thread's objects before it runs any handler.
struct ExitWatcher {
  ~ExitWatcher() {
    if (!isMainThread() || thisThreadExits)
      return;
    thisThreadExits = true;
    // If a fault came first, its thread ends the process.
    while (exitHasBegun.test_and_set())
      std::this_thread::sleep_for(exitHandlerLimit);
  }
};

[[gnu::constructor]] void prepareForForks() {
  static constexpr auto lockAll = [] { std::lock(apiMutex, logMutex); };
  static constexpr auto unlockAll = [] {
    logMutex.unlock();
    apiMutex.unlock();
  };
  pthread_atfork(lockAll, unlockAll, [] {
    totals = {};
    Queue::abandonAllAfterFork();
    unlockAll();
  });
}

/// The loader calls this after the exit handlers, and after the destructors of the libraries that
/// were loaded before the first HIP call.
[[gnu::destructor]] void finishRun() {
  thisThreadExits = true;
  exitHasBegun.test_and_set();
  try {
    std::scoped_lock lock(apiMutex);
    Queue::finishAll();
  } catch (const ApiError&) { // NOLINT(bugprone-empty-catch): stopError holds it
  }
  std::unique_lock lock(logMutex);
  LogLine({{"event", "stats"},
           {"launches", totals.launches},
           {"wave_instructions", totals.waveInstructions},
           {"kernel_seconds", totals.kernelSeconds}})
      .write();
  if (stopError != hipSuccess)
    exitWithoutVerdict();
}

} // namespace

sim::AddressSpace& addressSpace() {
  static sim::AddressSpace memory;
  return memory;
}

const sim::Options& simulatorOptions() {
  static const sim::Options options{
      .seed = readSetting(sim::environment::seed, 0, 0, UINT64_MAX),
      .threads = static_cast<unsigned>(readSetting(sim::environment::threads, 0, 0, 4096)),
      .lateLoads = readSetting(sim::environment::lateLoads, 0, 0, 1) == 1,
      .lockstep = readSetting(sim::environment::lockstep, 0, 0, 1) == 1,
      .longSlices = readSetting(sim::environment::longSlices, 0, 0, 1) == 1,
      .rounding = static_cast<uint8_t>(readSetting(sim::environment::rounding, 0, 0, 2)),
      .allowAvx512 = readSetting(sim::environment::avx512, 1, 0, 1) == 1};
  return options;
}

int deviceCount() {
  static const int count =
      static_cast<int>(readSetting(sim::environment::devices, 1, 1, maxDevices));
  return count;
}

bool isHostMemoryWatchable() {
  static const bool isWatchable = readSetting(sim::environment::watchable, 0, 0, 1) == 1;
  return isWatchable;
}

size_t allocationPadding() {
  static const size_t bytes = readSetting(sim::environment::padding, 0, 0, maxPadding);
  return bytes;
}

bool observesKernels() {
  static const bool observes = readSetting(sim::environment::observe, 0, 0, 1) == 1;
  return observes;
}

void exitWithoutVerdict() {
  std::fflush(nullptr);
  std::_Exit(noVerdictStatus);
}

void logKernel(const std::string& name) {
  std::scoped_lock lock(logMutex);
  if (loggedKernels.insert(name).second)
    LogLine({{"event", "kernel"}, {"name", validText(name)}}).write();
}

void countLaunch(uint64_t waveInstructions, double seconds) {
  std::scoped_lock lock(logMutex);
  ++totals.launches;
  totals.waveInstructions += waveInstructions;
  totals.kernelSeconds += seconds;
}

void reportFault(const std::string& message) {
  std::fprintf(stderr, "ldsrace: error: %s\n", message.c_str());
  LogLine({{"event", "fault"}, {"message", validText(message)}}).write();
}

void stopRun(hipError_t error, const std::string& message) {
  {
    std::scoped_lock lock(apiMutex);
    if (stopError != hipSuccess)
      return;
    reportFault(message);
    stopTime = Clock::now();
    stopError.store(error);
    Queue::wakeAllWaiters();
    if (exitHasBegun.test_and_set())
      return;
  }
  std::thread([] {
    thisThreadExits = true;
    std::exit(noVerdictStatus);
  }).detach();
  std::thread([] {
    std::this_thread::sleep_for(exitHandlerLimit);
    std::_Exit(noVerdictStatus);
  }).detach();
}

void pauseIfStopping() {
  if (stopError != hipSuccess && !thisThreadExits)
    std::this_thread::sleep_until(stopTime.load() +
                                  (isMainThread() ? mainThreadPause : otherThreadPause));
}

void watchForExit() { thread_local ExitWatcher watcher; }

void requireRunning() { require(stopError == hipSuccess, stopError); }

} // namespace ldsrace::hip
