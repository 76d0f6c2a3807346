// Runs pieces of work one after another, and concurrently with the program and with other queues.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace ldsrace::hip {

/// Every member is called with the API lock held; those that wait release it meanwhile.
class Queue : public std::enable_shared_from_this<Queue> {
public:
  /// The point at which a queue has completed `count` pieces of work. An empty one is long past.
  struct Position {
    std::shared_ptr<Queue> queue;
    uint64_t count = 0;

    bool isReached() const { return !queue || queue->completed >= count; }
    void wait() const;
  };

  Queue();
  ~Queue();

  /// `work` runs without the lock, once the positions in `after` are reached. It may be empty.
  Position push(std::function<void()> work, std::vector<Position> after);
  Position end() { return {shared_from_this(), completed + pending.size()}; }

  static void finishAll();
  /// Lets waiting threads see that the run has stopped.
  static void wakeAllWaiters();
  /// A child process has none of the threads, and must not repeat its parent's work.
  static void abandonAllAfterFork();

private:
  struct Command {
    std::function<void()> work;
    std::vector<Position> after;
  };

  void runUntil(uint64_t count);
  void runFirst();
  void serve();

  /// The first is being run if `isRunning`.
  std::deque<Command> pending;
  uint64_t completed = 0;
  bool isRunning = false;
  bool hasThread = false;
  std::condition_variable_any progress;
};

} // namespace ldsrace::hip
