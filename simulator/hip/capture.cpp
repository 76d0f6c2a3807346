// While a stream is captured, its operations become nodes of a graph. Each stream keeps a frontier,
// the nodes on which its next operation depends. An event carries a frontier to another stream,
// which thereby joins the capture.
#include "simulator/hip/capture.h"

#include "simulator/hip/graph.h"

#include <algorithm>
#include <set>
#include <thread>

namespace ldsrace::hip {

struct Capture {
  unsigned long long id = 0;
  hipStreamCaptureMode mode = hipStreamCaptureModeGlobal;
  std::thread::id thread;
  std::shared_ptr<Graph> graph;
  /// The first is the one that began the capture.
  std::vector<Stream*> streams;
  bool isInvalidated = false;
};

namespace {

std::vector<std::shared_ptr<Capture>> captures;
unsigned long long lastCaptureId = 0;

void forbid(hipError_t error, llvm::function_ref<bool(const Capture&)> isAffected) {
  bool isForbidden = false;
  for (const std::shared_ptr<Capture>& capture : captures)
    if (isAffected(*capture))
      capture->isInvalidated = isForbidden = true;
  require(!isForbidden, error);
}

bool blocksNullStream(const Capture& capture, int device) {
  return std::ranges::any_of(capture.streams, [&](const Stream* stream) {
    return stream->device == device && stream->isBlocking();
  });
}

void requireValid(const Capture& capture) {
  require(!capture.isInvalidated, hipErrorStreamCaptureInvalidated);
}

void extendFrontier(Stream& stream, std::span<const hipGraphNode_t> nodes) {
  for (hipGraphNode_t node : nodes)
    if (std::ranges::count(stream.captureFrontier, node) == 0)
      stream.captureFrontier.push_back(node);
}

/// Whether the first stream has waited for the work of all the others.
bool isJoined(const Capture& capture) {
  std::set<hipGraphNode_t> waitedFor;
  for (std::vector left = capture.streams.front()->captureFrontier; !left.empty();) {
    hipGraphNode_t node = left.back();
    left.pop_back();
    if (waitedFor.insert(node).second)
      std::ranges::copy(findNode(node).dependencies, std::back_inserter(left));
  }
  return std::ranges::all_of(capture.streams, [&](const Stream* stream) {
    return std::ranges::all_of(stream->captureFrontier,
                               [&](hipGraphNode_t node) { return waitedFor.contains(node); });
  });
}

std::shared_ptr<Capture> endCapture(Stream& firstStream) {
  std::shared_ptr<Capture> capture = firstStream.capture;
  for (Stream* stream : capture->streams) {
    stream->capture = nullptr;
    stream->captureFrontier.clear();
  }
  std::erase(captures, capture);
  return capture;
}

void beginCapture(Stream& stream, hipStreamCaptureMode mode, std::shared_ptr<Graph> graph) {
  require(!stream.isNullStream, hipErrorStreamCaptureUnsupported);
  require(static_cast<unsigned>(mode) <= hipStreamCaptureModeRelaxed);
  require(!stream.capture, hipErrorIllegalState);
  stream.capture = captures.emplace_back(std::make_shared<Capture>(
      Capture{++lastCaptureId, mode, std::this_thread::get_id(), std::move(graph), {&stream}}));
}

} // namespace

void addCapturedNode(Stream& stream, Operation operation) {
  requireValid(*stream.capture);
  stream.captureFrontier = {
      stream.capture->graph->add(std::move(operation), stream.captureFrontier)};
}

void recordCapturedEvent(const Stream& stream, Event& event) {
  requireValid(*stream.capture);
  event.capture = stream.capture;
  event.captureFrontier = stream.captureFrontier;
}

void joinCapture(Stream& stream, const Event& event) {
  std::shared_ptr<Capture> capture = event.capture.lock();
  requireValid(*capture);
  if (stream.isNullStream)
    requireUncaptured(capture, hipErrorStreamCaptureImplicit);
  if (stream.capture != capture) {
    requireUncaptured(stream.capture, hipErrorStreamCaptureMerge);
    stream.capture = capture;
    capture->streams.push_back(&stream);
  }
  extendFrontier(stream, event.captureFrontier);
}

void leaveCapture(Stream& stream) {
  if (!stream.capture)
    return;
  if (stream.capture->streams.front() == &stream)
    endCapture(stream);
  else
    std::erase(std::exchange(stream.capture, nullptr)->streams, &stream);
}

void requireUncaptured(const std::shared_ptr<Capture>& capture, hipError_t error) {
  forbid(error, [&](const Capture& other) { return &other == capture.get(); });
}

void requireUnsafeCallAllowed() {
  hipStreamCaptureMode threadMode = thisThread.captureMode;
  forbid(hipErrorStreamCaptureUnsupported, [&](const Capture& capture) {
    if (threadMode == hipStreamCaptureModeRelaxed || capture.mode == hipStreamCaptureModeRelaxed)
      return false;
    return capture.thread == std::this_thread::get_id() ||
           (threadMode == hipStreamCaptureModeGlobal && capture.mode == hipStreamCaptureModeGlobal);
  });
}

void requireNoCapture(hipError_t error) {
  forbid(error, [](const Capture&) { return true; });
}

void requireNoBlockingCapture(int device) {
  forbid(hipErrorStreamCaptureImplicit,
         [&](const Capture& capture) { return blocksNullStream(capture, device); });
}

extern "C" {

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return api([&] {
    require(static_cast<unsigned>(deref(mode)) <= hipStreamCaptureModeRelaxed);
    std::swap(*mode, thisThread.captureMode);
  });
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
  return api([&] { beginCapture(*findStream(stream), mode, std::make_shared<Graph>()); });
}

hipError_t hipStreamBeginCaptureToGraph(hipStream_t handle, hipGraph_t graph,
                                        const hipGraphNode_t* dependencies,
                                        const hipGraphEdgeData* edgeData, size_t count,
                                        hipStreamCaptureMode mode) {
  return api([&] {
    require(!edgeData, hipErrorNotSupported);
    std::shared_ptr<Stream> stream = findStream(handle);
    std::span frontier = findGraph(graph).ownNodes(dependencies, count);
    beginCapture(*stream, mode, findGraph(graph).shared_from_this());
    extendFrontier(*stream, frontier);
  });
}

hipError_t hipStreamEndCapture(hipStream_t handle, hipGraph_t* graph) {
  return api([&] {
    deref(graph) = nullptr;
    std::shared_ptr<Stream> stream = findStream(handle);
    std::shared_ptr<Capture> capture = stream->capture;
    require(capture != nullptr, hipErrorIllegalState);
    require(capture->streams.front() == stream.get(), hipErrorStreamCaptureUnmatched);
    require(capture->mode == hipStreamCaptureModeRelaxed ||
                capture->thread == std::this_thread::get_id(),
            hipErrorStreamCaptureWrongThread);
    bool wasJoined = isJoined(*capture);
    requireValid(*endCapture(*stream));
    require(wasJoined, hipErrorStreamCaptureUnjoined);
    *graph = handOver(capture->graph);
  });
}

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t handle, hipStreamCaptureStatus* status,
                                      unsigned long long* id, hipGraph_t* graph,
                                      const hipGraphNode_t** dependencies, size_t* count) {
  return api([&] {
    deref(status) = hipStreamCaptureStatusNone;
    std::shared_ptr<Stream> stream = findStream(handle);
    // Asking is an error, but invalidates nothing.
    for (const std::shared_ptr<Capture>& capture : captures)
      require(!stream->isNullStream || !blocksNullStream(*capture, stream->device),
              hipErrorStreamCaptureImplicit);
    if (!stream->capture)
      return;
    *status = stream->capture->isInvalidated ? hipStreamCaptureStatusInvalidated
                                             : hipStreamCaptureStatusActive;
    storeIfWanted(id, stream->capture->id);
    storeIfWanted(graph, stream->capture->graph->handle());
    storeIfWanted(dependencies, stream->captureFrontier.data());
    storeIfWanted(count, stream->captureFrontier.size());
  });
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status,
                                   unsigned long long* id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return hipStreamGetCaptureInfo(stream, status, nullptr);
}

hipError_t hipStreamUpdateCaptureDependencies(hipStream_t handle, hipGraphNode_t* dependencies,
                                              size_t count, unsigned flags) {
  return api([&] {
    std::shared_ptr<Stream> stream = findStream(handle);
    require(stream->capture != nullptr, hipErrorIllegalState);
    require(flags <= hipStreamSetCaptureDependencies);
    // Copied, because the program may pass the frontier itself.
    std::span given = stream->capture->graph->ownNodes(dependencies, count);
    std::vector nodes(given.begin(), given.end());
    if (flags == hipStreamSetCaptureDependencies)
      stream->captureFrontier.clear();
    extendFrontier(*stream, nodes);
  });
}

} // extern "C"
} // namespace ldsrace::hip
