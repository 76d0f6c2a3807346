// Streams and events.
#pragma once

#include "simulator/hip/operation.h"
#include "simulator/hip/queue.h"

#include <chrono>

namespace ldsrace::hip {

struct Capture;
class HostChannel;

struct Stream {
  int device = 0;
  unsigned flags = hipStreamDefault;
  int priority = 0;
  bool isNullStream = false;
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  /// Made for the first kernel that calls the host.
  std::shared_ptr<HostChannel> hostChannel;

  /// Set while the stream is being captured.
  std::shared_ptr<Capture> capture;
  /// The nodes on which the next captured operation depends.
  std::vector<hipGraphNode_t> captureFrontier;

  /// Whether it waits for the null stream, and the null stream for it.
  bool isBlocking() const { return !(flags & hipStreamNonBlocking); }

  /// Queues `work` behind all that the stream must wait for, and behind `alsoAfter`.
  Queue::Position push(std::function<void()> work, const Queue::Position& alsoAfter = {});
  /// Queues the operation, or adds it to the graph that is being captured.
  void submit(Operation operation);
  void synchronize();
};

struct Event {
  unsigned flags = hipEventDefault;
  /// Of the latest record. The time is valid once the position is reached.
  Queue::Position position;
  std::shared_ptr<std::chrono::steady_clock::time_point> time;

  /// Set if the latest record was captured, until that capture ends.
  std::weak_ptr<Capture> capture;
  std::vector<hipGraphNode_t> captureFrontier;
};

std::shared_ptr<Stream> findStream(hipStream_t handle);
std::shared_ptr<Event> findEvent(hipEvent_t handle);

void recordEvent(Stream& stream, hipEvent_t handle);
void synchronizeDevice(int device);
/// Destroys the streams of a device.
void resetStreams(int device);

} // namespace ldsrace::hip
