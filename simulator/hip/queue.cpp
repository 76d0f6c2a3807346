// A thread that waits for a queue runs the work itself. The queue's own thread only looks in at
// short intervals, for work that nobody waits for, and ends once the queue has been idle for a
// while. So a launch followed by a synchronisation costs no system call and no context switch.
#include "simulator/hip/queue.h"

#include "simulator/hip/process.h"

#include <set>
#include <thread>

namespace ldsrace::hip {
namespace {

constexpr std::chrono::microseconds pollInterval(500);
constexpr int idlePollsBeforeEnding = 100;
/// Like a hardware queue, a full one makes the program wait.
constexpr size_t capacity = 16384;

std::set<Queue*> allQueues;

} // namespace

Queue::Queue() { allQueues.insert(this); }

Queue::~Queue() { allQueues.erase(this); }

void Queue::Position::wait() const {
  if (!isReached())
    std::shared_ptr(queue)->runUntil(count);
}

Queue::Position Queue::push(std::function<void()> work, std::vector<Position> after) {
  pending.push_back({std::move(work), std::move(after)});
  if (!hasThread) {
    std::thread([self = shared_from_this()]() mutable {
      std::scoped_lock lock(apiMutex);
      std::exchange(self, nullptr)->serve();
    }).detach();
    hasThread = true;
  }
  Position position = end();
  if (pending.size() > capacity)
    runUntil(position.count - capacity);
  return position;
}

void Queue::runUntil(uint64_t count) {
  for (requireRunning(); completed < count; requireRunning()) {
    if (isRunning)
      progress.wait(apiMutex);
    else
      runFirst();
  }
}

void Queue::runFirst() {
  isRunning = true;
  const Command& command = pending.front();
  for (const Position& position : command.after)
    position.wait();
  if (command.work) {
    Unlocked unlocked;
    try {
      command.work();
    } catch (const std::exception& error) {
      stopRun(hipErrorLaunchFailure, std::string("work on a stream failed: ") + error.what());
    }
  }
  pending.pop_front();
  ++completed;
  isRunning = false;
  progress.notify_all();
}

void Queue::serve() try {
  for (int idlePolls = 0; idlePolls < idlePollsBeforeEnding || !pending.empty(); ++idlePolls) {
    uint64_t completedBefore = completed;
    if (idlePolls > 0 || pending.empty()) {
      Unlocked unlocked;
      std::this_thread::sleep_for(pollInterval);
    }
    // Waiting for a thread that runs one short command after another would have it wake this one
    // after each.
    while (!pending.empty() && (!isRunning || completed == completedBefore))
      runUntil(completed + 1);
    if (completed != completedBefore)
      idlePolls = 0;
  }
  hasThread = false;
} catch (const ApiError&) { // NOLINT(bugprone-empty-catch): the run has stopped
}

void Queue::finishAll() {
  std::vector<Position> ends;
  ends.reserve(allQueues.size());
  for (Queue* queue : allQueues)
    ends.push_back(queue->end());
  for (const Position& end : ends)
    end.wait();
}

void Queue::wakeAllWaiters() {
  for (Queue* queue : allQueues)
    queue->progress.notify_all();
}

void Queue::abandonAllAfterFork() {
  for (Queue* queue : allQueues) {
    queue->completed += queue->pending.size();
    queue->isRunning = queue->hasThread = false;
    // Not destroyed: the one counts waiters that no longer exist, and the other may own queues.
    std::construct_at(&queue->progress);
    std::construct_at(&queue->pending);
  }
}

} // namespace ldsrace::hip
