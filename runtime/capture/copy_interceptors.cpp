// The copies that can bring results to the host. Those that also wait for the race check's findings
// are in runtime/host/interceptors.cpp.

#include "runtime/capture/copy_interceptors.h"

#include "runtime/capture/recorder.h"
#include "runtime/host/intercept.h"

using ldsrace::capture::record;
using ldsrace::capture::Recorder;
using ldsrace::capture::reportAnyNode;
using ldsrace::runtime::perThread;

namespace {

struct Transfer {
  const void* to = nullptr;
  Recorder::Box from = {};
};

Transfer ofSymbol(const void* to, const void* symbol, size_t bytes, size_t offset) {
  void* address = nullptr;
  if (HIP_AS(hipGetSymbolAddress, hipError_t(void**, const void*))(&address, symbol) != hipSuccess)
    return {};
  return {to,
          {.first = static_cast<char*>(address) + offset, .width = bytes, .isInVariable = true}};
}

Transfer toSymbol(const void* symbol, const void* from, size_t bytes, size_t offset) {
  const void* to = ofSymbol(nullptr, symbol, bytes, offset).from.first;
  return to != nullptr ? Transfer{to, {from, bytes}} : Transfer();
}

Transfer ofVolume(const void* to, const hipPitchedPtr& from, hipPos corner, hipExtent extent) {
  size_t slicePitch = from.pitch * from.ysize;
  if (from.ptr == nullptr) // It is an array, which kernels reach only through textures.
    return {};
  return {to,
          {static_cast<char*>(from.ptr) + corner.x + corner.y * from.pitch + corner.z * slicePitch,
           extent.width, extent.height, from.pitch, extent.depth, slicePitch}};
}

Transfer transferOf(const hipMemcpy3DParms* copy) {
  return copy != nullptr && copy->dstArray == nullptr
             ? ofVolume(copy->dstPtr.ptr, copy->srcPtr, copy->srcPos, copy->extent)
             : Transfer();
}

/// For hip_Memcpy2D and HIP_MEMCPY3D.
template <typename DriverCopy>
Transfer transferOf(const DriverCopy* copy) {
  if (copy == nullptr || copy->srcMemoryType == hipMemoryTypeHost ||
      copy->srcMemoryType == hipMemoryTypeArray || copy->dstMemoryType == hipMemoryTypeArray)
    return {};
  hipPitchedPtr from = {copy->srcDevice, copy->srcPitch != 0 ? copy->srcPitch : copy->WidthInBytes,
                        copy->WidthInBytes, copy->Height};
  hipPos corner = {copy->srcXInBytes, copy->srcY, 0};
  hipExtent extent = {copy->WidthInBytes, copy->Height, 1};
  if constexpr (std::is_same_v<DriverCopy, HIP_MEMCPY3D>) {
    from.ysize = std::max(copy->srcHeight, copy->Height);
    corner.z = copy->srcZ;
    extent.depth = copy->Depth;
  }
  return ofVolume(copy->dstMemoryType == hipMemoryTypeHost ? copy->dstHost : copy->dstDevice, from,
                  corner, extent);
}

void reportTransfer(const Transfer& transfer, hipStream_t stream) {
  record(&Recorder::copyingBox, transfer.to, transfer.from, stream);
}

void reportNode(const Transfer& transfer) {
  if (transfer.from.first != nullptr)
    record(&Recorder::copyingInGraph, transfer.to, transfer.from);
}

} // namespace

void ldsrace::capture::reportAnyNode(const hipGraphNodeParams* node) {
  if (node != nullptr && node->type == hipGraphNodeTypeMemcpy)
    reportNode(transferOf(&node->memcpy.copyParams));
}

void ldsrace::capture::reportInstantiatedNode(hipGraphNode_t node, hipGraphNodeType type) {
  Recorder* recorder = Recorder::get();
  if (recorder == nullptr)
    return;
  if (type == hipGraphNodeTypeHost)
    recorder->addingHostNode();
  hipMemcpy3DParms copy = {};
  if (type == hipGraphNodeTypeMemcpy &&
      HIP(hipGraphMemcpyNodeGetParams)(node, &copy) == hipSuccess && copy.srcPtr.ptr != nullptr)
    recorder->addingGraphInput(copy.srcPtr.ptr);
  else if (type == hipGraphNodeTypeMemcpy || type == hipGraphNodeTypeMemset)
    recorder->addingGraphInput(nullptr);
}

#define INTERCEPT_AFTER(report, name, parameters, arguments)                                       \
  INTERCEPT(name, WITHOUT_PARENTHESES parameters) {                                                \
    if (Recorder::get() != nullptr)                                                                \
      (report);                                                                                    \
    return REAL(name)(WITHOUT_PARENTHESES arguments);                                              \
  }

//===--- In streams -------------------------------------------------------------------------===//

#define INTERCEPT_ASYNC_COPY(name, suffix, streamOf, transfer, parameters, arguments)              \
  INTERCEPT_AFTER(reportTransfer(transfer, streamOf(stream)), name##Async##suffix,                 \
                  (WITHOUT_PARENTHESES parameters, hipStream_t stream),                            \
                  (WITHOUT_PARENTHESES arguments, stream))
#define INTERCEPT_COPY_PAIR(name, suffix, streamOf, transfer, ...)                                 \
  INTERCEPT_AFTER(reportTransfer(transfer, streamOf(nullptr)), name##suffix, __VA_ARGS__)          \
  INTERCEPT_ASYNC_COPY(name, suffix, streamOf, transfer, __VA_ARGS__)

// clang-format off
#define INTERCEPT_COPIES(suffix, streamOf)                                                         \
  INTERCEPT_ASYNC_COPY(hipMemcpy, suffix, streamOf, (Transfer{to, {from, bytes}}),                 \
      (void* to, const void* from, size_t bytes, hipMemcpyKind kind), (to, from, bytes, kind))     \
  INTERCEPT_COPY_PAIR(hipMemcpyFromSymbol, suffix, streamOf, ofSymbol(to, symbol, bytes, offset),  \
      (void* to, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind),             \
      (to, symbol, bytes, offset, kind))                                                           \
  INTERCEPT_COPY_PAIR(hipMemcpyToSymbol, suffix, streamOf, toSymbol(symbol, from, bytes, offset),  \
      (const void* symbol, const void* from, size_t bytes, size_t offset, hipMemcpyKind kind),     \
      (symbol, from, bytes, offset, kind))                                                         \
  INTERCEPT_COPY_PAIR(hipMemcpy2D, suffix, streamOf, (Transfer{to, {from, width, rows, pitch}}),   \
      (void* to, size_t toPitch, const void* from, size_t pitch, size_t width, size_t rows,        \
       hipMemcpyKind kind), (to, toPitch, from, pitch, width, rows, kind))                         \
  INTERCEPT_COPY_PAIR(hipMemcpy3D, suffix, streamOf, transferOf(copy),                             \
      (const hipMemcpy3DParms* copy), (copy))
INTERCEPT_COPIES(, )
INTERCEPT_COPIES(_spt, perThread)

INTERCEPT_ASYNC_COPY(hipMemcpyDtoH, , , (Transfer{to, {from, bytes}}),
    (void* to, void* from, size_t bytes), (to, from, bytes))
INTERCEPT_COPY_PAIR(hipMemcpyDtoD, , , (Transfer{to, {from, bytes}}),
    (void* to, void* from, size_t bytes), (to, from, bytes))
INTERCEPT_COPY_PAIR(hipMemcpyPeer, , , (Transfer{to, {from, bytes}}),
    (void* to, int toDevice, const void* from, int fromDevice, size_t bytes),
    (to, toDevice, from, fromDevice, bytes))
INTERCEPT_COPY_PAIR(hipMemcpyParam2D, , , transferOf(copy), (const hip_Memcpy2D* copy), (copy))
INTERCEPT_COPY_PAIR(hipDrvMemcpy3D, , , transferOf(copy), (const HIP_MEMCPY3D* copy), (copy))
INTERCEPT_AFTER(reportTransfer(transferOf(copy), nullptr), hipDrvMemcpy2DUnaligned,
    (const hip_Memcpy2D* copy), (copy))

//===--- In graphs --------------------------------------------------------------------------===//

#define INTERCEPT_NEW_NODE(name, report, parameters, arguments)                                    \
  INTERCEPT_AFTER(report, name,                                                                    \
      (void* node, void* graph, const void* after, size_t count, WITHOUT_PARENTHESES parameters),  \
      (node, graph, after, count, WITHOUT_PARENTHESES arguments))
#define INTERCEPT_COPY_NODE(form, transfer, parameters, arguments)                                 \
  INTERCEPT_NEW_NODE(hipGraphAddMemcpyNode##form, reportNode(transfer), parameters, arguments)     \
  INTERCEPT_AFTER(reportNode(transfer), hipGraphMemcpyNodeSetParams##form,                         \
      (void* node, WITHOUT_PARENTHESES parameters), (node, WITHOUT_PARENTHESES arguments))         \
  INTERCEPT_AFTER(reportNode(transfer), hipGraphExecMemcpyNodeSetParams##form,                     \
      (void* graph, void* node, WITHOUT_PARENTHESES parameters),                                   \
      (graph, node, WITHOUT_PARENTHESES arguments))

INTERCEPT_COPY_NODE(, transferOf(copy), (const hipMemcpy3DParms* copy), (copy))
INTERCEPT_COPY_NODE(1D, (Transfer{to, {from, bytes}}),
    (void* to, const void* from, size_t bytes, hipMemcpyKind kind), (to, from, bytes, kind))
INTERCEPT_COPY_NODE(FromSymbol, ofSymbol(to, symbol, bytes, offset),
    (void* to, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind),
    (to, symbol, bytes, offset, kind))
INTERCEPT_COPY_NODE(ToSymbol, toSymbol(symbol, from, bytes, offset),
    (const void* symbol, const void* from, size_t bytes, size_t offset, hipMemcpyKind kind),
    (symbol, from, bytes, offset, kind))
INTERCEPT_NEW_NODE(hipGraphAddNode, reportAnyNode(what), (hipGraphNodeParams* what), (what))
INTERCEPT_AFTER(reportAnyNode(what), hipGraphNodeSetParams,
    (void* node, hipGraphNodeParams* what), (node, what))
INTERCEPT_NEW_NODE(hipDrvGraphAddMemcpyNode, reportNode(transferOf(copy)),
    (const HIP_MEMCPY3D* copy, void* context), (copy, context))
INTERCEPT_AFTER(reportNode(transferOf(copy)), hipDrvGraphMemcpyNodeSetParams,
    (void* node, const HIP_MEMCPY3D* copy), (node, copy))
INTERCEPT_AFTER(reportNode(transferOf(copy)), hipDrvGraphExecMemcpyNodeSetParams,
    (void* graph, void* node, const HIP_MEMCPY3D* copy, void* context), (graph, node, copy, context))

//===--- Copies that are not followed -------------------------------------------------------===//

#define INTERCEPT_UNSEEN_COPY(name, parameters, arguments)                                         \
  INTERCEPT_AFTER(record(&Recorder::copyingUnseen, #name), name, parameters, arguments)

INTERCEPT_UNSEEN_COPY(hipMemcpyBatchAsync,
    (void* to, void* from, void* sizes, size_t count, void* attributes, void* indices,
     size_t attributeCount, void* failed, hipStream_t stream),
    (to, from, sizes, count, attributes, indices, attributeCount, failed, stream))
INTERCEPT_UNSEEN_COPY(hipMemcpy3DBatchAsync,
    (size_t count, void* copies, void* failed, unsigned long long flags, hipStream_t stream),
    (count, copies, failed, flags, stream))
INTERCEPT_UNSEEN_COPY(hipMemcpy3DPeer, (void* copy), (copy))
INTERCEPT_UNSEEN_COPY(hipMemcpy3DPeerAsync, (void* copy, hipStream_t stream), (copy, stream))
// Whatever is copied to an array can be copied on from there.
INTERCEPT_UNSEEN_COPY(hipMallocArray,
    (void* array, const void* format, size_t width, size_t height, unsigned flags),
    (array, format, width, height, flags))
INTERCEPT_UNSEEN_COPY(hipMalloc3DArray,
    (void* array, const void* format, hipExtent extent, unsigned flags),
    (array, format, extent, flags))
INTERCEPT_UNSEEN_COPY(hipArrayCreate, (void* array, const void* shape), (array, shape))
INTERCEPT_UNSEEN_COPY(hipArray3DCreate, (void* array, const void* shape), (array, shape))
// clang-format on
