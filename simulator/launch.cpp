// Spreads the workgroups of a dispatch over host threads.
//
// Workgroups start in order, and a thread normally runs one to its end before it takes the next,
// which keeps the working set in cache. One that sleeps, spins or has run for very long is parked
// instead, so that every workgroup that would be resident with it on the device gets its turn.
#include "simulator/launch.h"

#include "simulator/exec/workgroup.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Threading.h>

#include <cfenv>
#include <deque>
#include <thread>

namespace ldsrace::sim {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// A shorter dispatch is over before a new thread could help.
constexpr auto timeBeforeHelpers = 200us;
/// For loops that wait without repeating a state, such as those that count their rounds.
constexpr unsigned quantaPerTurn = 32;

/// Since when no dispatch has done more than spin; zero while one makes progress.
std::atomic<Clock::time_point> stalledSince;

/// Saves a short dispatch the page faults of fresh register files.
class WorkgroupPool {
public:
  static WorkgroupPool& get() {
    // Never destroyed, since streams may still launch while the process exits.
    static auto* pool = new WorkgroupPool;
    return *pool;
  }

  std::unique_ptr<Workgroup> take() {
    const std::scoped_lock lock(mutex);
    return spare.empty() ? std::make_unique<Workgroup>() : spare.pop_back_val();
  }

  void give(std::unique_ptr<Workgroup> group) {
    const std::scoped_lock lock(mutex);
    if (spare.size() < capacity)
      spare.push_back(std::move(group));
  }

private:
  static constexpr size_t capacity = 64;
  std::mutex mutex;
  llvm::SmallVector<std::unique_ptr<Workgroup>> spare;
};

class Scheduler {
public:
  explicit Scheduler(const DispatchSetup& setup) : setup(setup) {}

  /// Returns the number of instructions, or throws what stopped a thread first.
  u64 run() {
    noteProgress();
    work(/*isCaller=*/true);
    for (std::thread& helper : helpers)
      helper.join();
    if (failure)
      std::rethrow_exception(failure);
    return instructions;
  }

private:
  using Group = std::unique_ptr<Workgroup>;

  void work(bool isCaller) {
    // The program may have changed the rounding mode, or flush denormals.
    std::fenv_t environment;
    std::fegetenv(&environment);
    std::fesetenv(FE_DFL_ENV);
    try {
      runWorkgroups(isCaller);
    } catch (...) {
      if (!stopped.exchange(true))
        failure = std::current_exception();
    }
    std::fesetenv(&environment);
  }

  void runWorkgroups(bool mayRecruit) {
    u64 executed = 0;
    unsigned quanta = 0;
    for (Group group = exchange(nullptr); group && !stopped;) {
      const Workgroup::Outcome outcome = group->runQuantum();
      if (mayRecruit && Clock::now() - started > timeBeforeHelpers) {
        mayRecruit = false;
        recruitHelpers();
      }
      if (outcome == Workgroup::Outcome::Spinning)
        checkForDeadlock(*group);
      else
        noteProgress();

      if (outcome == Workgroup::Outcome::Ended) {
        executed += group->instructionCount();
        group = replaceEnded(std::move(group));
        quanta = 0;
      } else if (outcome != Workgroup::Outcome::Progressing || ++quanta == quantaPerTurn) {
        group = exchange(std::move(group));
        quanta = 0;
      }
    }
    instructions += executed;
  }

  void recruitHelpers() {
    static const unsigned cores = llvm::hardware_concurrency().compute_thread_count();
    const u64 threads =
        std::min<u64>(setup.options.threads ? setup.options.threads : cores, setup.workgroupCount);
    while (helpers.size() + 1 < threads)
      helpers.emplace_back([this] { work(/*isCaller=*/false); });
  }

  bool startNext(Workgroup& group) {
    const u64 number = nextWorkgroup++;
    if (number < setup.workgroupCount)
      group.start(setup, number);
    return number < setup.workgroupCount;
  }

  /// Parks `group`, if any. Returns a new workgroup if the device has room, else a parked one.
  Group exchange(Group group) {
    const std::scoped_lock lock(mutex);
    if (group)
      parked.push_back(std::move(group));
    if (resident < setup.residentLimit && nextWorkgroup < setup.workgroupCount) {
      group = WorkgroupPool::get().take();
      if (startNext(*group)) {
        ++resident;
        anyParked = !parked.empty();
        return group;
      }
    }
    return takeParked();
  }

  Group replaceEnded(Group group) {
    group->stop();
    if (!anyParked && startNext(*group))
      return group;
    WorkgroupPool::get().give(std::move(group));
    std::unique_lock lock(mutex);
    --resident;
    if (!parked.empty())
      return takeParked();
    lock.unlock();
    return exchange(nullptr);
  }

  Group takeParked() {
    if (parked.empty())
      return nullptr;
    Group group = std::move(parked.front());
    parked.pop_front();
    anyParked = !parked.empty();
    return group;
  }

  /// Threads write to the shared cache line only while something spins.
  static void noteProgress() {
    if (stalledSince.load(std::memory_order_relaxed) != Clock::time_point{})
      stalledSince = Clock::time_point{};
  }

  void checkForDeadlock(Workgroup& group) const {
    const Clock::time_point now = Clock::now();
    Clock::time_point since{};
    if (stalledSince.compare_exchange_strong(since, now))
      return;
    if (now - since > setup.options.deadlockPatience)
      throw group.deadlock();
    // Leave the core to whoever may end the wait.
    if (now - since > 10ms)
      std::this_thread::sleep_for(100us);
  }

  const DispatchSetup& setup;
  const Clock::time_point started = Clock::now();
  std::vector<std::thread> helpers;
  std::atomic<u64> instructions = 0;
  std::atomic<bool> stopped = false;
  /// Set by the thread that set `stopped`.
  std::exception_ptr failure;
  std::atomic<bool> anyParked = false;
  alignas(64) std::atomic<u64> nextWorkgroup = 0;

  /// Guards what follows.
  alignas(64) std::mutex mutex;
  std::deque<Group> parked;
  u32 resident = 0;
};

} // namespace

LaunchResult launch(AddressSpace& memory, const Dispatch& dispatch, const Options& options) {
  LaunchResult result;
  try {
    const DispatchSetup setup(memory, dispatch, options);
    result.waveInstructions = Scheduler(setup).run();
  } catch (const Fault& fault) {
    result.fault = fault;
  }
  if (result.fault)
    result.fault->message.insert(0, "kernel " + llvm::demangle(dispatch.kernel->name) + ": ");
  return result;
}

} // namespace ldsrace::sim
