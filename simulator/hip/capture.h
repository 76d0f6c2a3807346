// Stream capture, and the calls that it forbids. A forbidden call also invalidates the captures
// that forbade it.
#pragma once

#include "simulator/hip/stream.h"

namespace ldsrace::hip {

void addCapturedNode(Stream& stream, Operation operation);
void recordCapturedEvent(const Stream& stream, Event& event);
/// Makes the stream wait for a captured event, and so take part in its capture.
void joinCapture(Stream& stream, const Event& event);
/// For a stream that is about to be destroyed.
void leaveCapture(Stream& stream);

/// For a call that cannot be made on a captured stream or event.
void requireUncaptured(const std::shared_ptr<Capture>& capture, hipError_t error);
/// For a call, such as hipMalloc, that the thread's capture mode may forbid.
void requireUnsafeCallAllowed();
/// For a call, such as hipMemcpy, that any capture forbids, in any mode and on any thread.
void requireNoCapture(hipError_t error);
/// For work on the null stream, which would have to wait for a captured stream.
void requireNoBlockingCapture(int device);

} // namespace ldsrace::hip
