// Copies and fills. Every copy is brought into the three-dimensional form, and every fill into the
// two-dimensional one. The host waits exactly where it does with AMD's library, which depends on
// the memory more than on the function: a copy between two device buffers never waits, not even
// hipMemcpy, and one to pageable memory always does, even hipMemcpyAsync.
#include "simulator/address_space.h"
#include "simulator/hip/allocation.h"
#include "simulator/hip/capture.h"
#include "simulator/hip/device.h"
#include "simulator/hip/module.h"
#include "simulator/hip/process.h"

#include <algorithm>
#include <cstring>

namespace ldsrace::hip {
namespace {

/// Pageable memory up to this size is copied aside, so that hipMemcpyAsync can return at once.
constexpr size_t stagingBytes = 1 << 20;

enum class Call { Synchronous, Asynchronous };

/// The source or the destination of a copy.
struct Side {
  Side(const hipPitchedPtr& memory, const hipPos& position)
      : rowPitch(memory.pitch), slicePitch(memory.pitch * memory.ysize),
        first(static_cast<char*>(memory.ptr) + position.x + position.y * rowPitch +
              position.z * slicePitch) {}

  char* row(size_t y, size_t z) const { return first + y * rowPitch + z * slicePitch; }

  size_t rowPitch;
  size_t slicePitch;
  char* first;
};

bool isEmpty(const hipExtent& extent) {
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

/// Checks that the extent fits, and returns the region that holds it, unless it is pageable.
std::optional<Region> checkExtent(const hipPitchedPtr& memory, const hipPos& position,
                                  const hipExtent& extent) {
  require(memory.ptr != nullptr);
  require(extent.width <= memory.pitch || (extent.height == 1 && extent.depth == 1),
          hipErrorInvalidPitchValue);
  std::optional<Region> region = findRegion(memory.ptr);
  using Wide = unsigned __int128;
  Wide lastRow =
      (Wide(position.z) + extent.depth - 1) * memory.ysize + position.y + extent.height - 1;
  require(!region || (lastRow <= SIZE_MAX && lastRow * memory.pitch + position.x + extent.width <=
                                                 region->bytesFrom(memory.ptr)));
  return region;
}

bool isDeviceMemory(const std::optional<Region>& region) {
  return region && region->kind == MemoryKind::Device;
}

void run(const hipMemcpy3DParms& copy) {
  Side destination(copy.dstPtr, copy.dstPos);
  Side source(copy.srcPtr, copy.srcPos);
  for (size_t z = 0; z < copy.extent.depth; ++z)
    for (size_t y = 0; y < copy.extent.height; ++y)
      addressSpace().copy(destination.row(y, z), source.row(y, z), copy.extent.width);
}

void run(const hipMemsetParams& fill) {
  for (size_t y = 0; y < fill.height; ++y) {
    char* row = static_cast<char*>(fill.dst) + y * fill.pitch;
    if (fill.elementSize == 1 || fill.value == 0)
      addressSpace().fill(row, static_cast<uint8_t>(fill.value), fill.width * fill.elementSize);
    else if (fill.elementSize == 2)
      std::fill_n(reinterpret_cast<uint16_t*>(row), fill.width, fill.value);
    else
      std::fill_n(reinterpret_cast<uint32_t*>(row), fill.width, fill.value);
  }
}

std::shared_ptr<Stream> streamFor(Call call, hipStream_t handle) {
  if (call == Call::Synchronous)
    requireNoCapture(hipErrorStreamCaptureImplicit);
  return findStream(handle);
}

void submitCopy(Stream& stream, Call call, const Copy& copy) {
  const hipMemcpy3DParms& parameters = copy.parameters;
  if (isEmpty(parameters.extent))
    return;
  if (stream.capture)
    return stream.submit(copy);
  std::optional<Region> destination = findRegion(parameters.dstPtr.ptr);
  std::optional<Region> source = findRegion(parameters.srcPtr.ptr);
  const hipExtent& extent = parameters.extent;
  if (call == Call::Asynchronous && destination && !source && extent.width <= stagingBytes &&
      extent.height == 1 && extent.depth == 1) {
    const char* bytes = Side(parameters.srcPtr, parameters.srcPos).first;
    stream.push(
        [to = Side(parameters.dstPtr, parameters.dstPos).first,
         staged = std::vector(bytes, bytes + extent.width)] { std::ranges::copy(staged, to); });
    return;
  }
  enqueue(stream, copy);
  if (call == Call::Asynchronous ? !destination || !source
                                 : !isDeviceMemory(destination) || !isDeviceMemory(source))
    stream.synchronize();
}

hipError_t copyCall(Call call, hipStream_t stream, llvm::function_ref<Copy()> make) {
  return api([&] { submitCopy(*streamFor(call, stream), call, make()); });
}

/// Fills each slice of the extent, whose width is in elements.
hipError_t fillCall(Call call, hipStream_t handle, const hipPitchedPtr& memory, unsigned value,
                    unsigned elementBytes, const hipExtent& extent) {
  return api([&] {
    std::shared_ptr<Stream> stream = streamFor(call, handle);
    if (isEmpty(extent))
      return;
    for (size_t z = 0; z < extent.depth; ++z)
      stream->submit(makeFill({Side(memory, {}).row(0, z), elementBytes, extent.height,
                               memory.pitch, value, extent.width}));
    std::optional<Region> region = findRegion(memory.ptr);
    if (call == Call::Synchronous && (!isDeviceMemory(region) || region->pointer != memory.ptr))
      stream->synchronize();
  });
}

Copy makeCopy2D(void* destination, size_t destinationPitch, const void* source, size_t sourcePitch,
                size_t width, size_t height, hipMemcpyKind kind) {
  return makeCopy({.srcPtr = {const_cast<void*>(source), sourcePitch, width, height},
                   .dstPtr = {destination, destinationPitch, width, height},
                   .extent = {width, height, 1},
                   .kind = kind});
}

/// For hip_Memcpy2D and HIP_MEMCPY3D, as far as the two agree.
template <typename DriverCopy>
hipMemcpy3DParms convertRows(const DriverCopy& copy) {
  auto memory = [&](hipMemoryType type, const void* host, void* device, size_t pitch) {
    if (type == hipMemoryTypeArray)
      failUnimplemented("copies of arrays");
    return hipPitchedPtr{type == hipMemoryTypeHost ? const_cast<void*>(host) : device,
                         pitch ? pitch : copy.WidthInBytes, copy.WidthInBytes, copy.Height};
  };
  return {.srcPos = {copy.srcXInBytes, copy.srcY, 0},
          .srcPtr = memory(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcPitch),
          .dstPos = {copy.dstXInBytes, copy.dstY, 0},
          .dstPtr = memory(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstPitch),
          .extent = {copy.WidthInBytes, copy.Height, 1},
          .kind = hipMemcpyDefault};
}

Copy makeDriverCopy(const HIP_MEMCPY3D& copy) {
  hipMemcpy3DParms parameters = convertRows(copy);
  parameters.srcPos.z = copy.srcZ;
  parameters.dstPos.z = copy.dstZ;
  parameters.srcPtr.ysize = std::max(copy.srcHeight, copy.Height);
  parameters.dstPtr.ysize = std::max(copy.dstHeight, copy.Height);
  parameters.extent.depth = copy.Depth;
  return makeCopy(parameters);
}

char* symbolBytes(const void* symbol, size_t bytes, size_t offset) {
  Region variable = findVariable(symbol);
  require(offset <= variable.size && bytes <= variable.size - offset);
  return variable.pointer + offset;
}

} // namespace

Copy makeCopy(const hipMemcpy3DParms& parameters) {
  if (parameters.srcArray || parameters.dstArray)
    failUnimplemented("copies of arrays");
  require(static_cast<unsigned>(parameters.kind) <= hipMemcpyDefault ||
              parameters.kind == hipMemcpyDeviceToDeviceNoCU,
          hipErrorInvalidMemcpyDirection);
  if (isEmpty(parameters.extent))
    return {parameters};
  std::optional destination = checkExtent(parameters.dstPtr, parameters.dstPos, parameters.extent);
  std::optional source = checkExtent(parameters.srcPtr, parameters.srcPos, parameters.extent);
  require(destination || source || parameters.kind == hipMemcpyHostToHost ||
          parameters.kind == hipMemcpyDefault);
  return {parameters};
}

Copy makeCopy(void* destination, const void* source, size_t bytes, hipMemcpyKind kind) {
  return makeCopy2D(destination, bytes, source, bytes, bytes, 1, kind);
}

Copy makeCopyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                      hipMemcpyKind kind) {
  require(kind != hipMemcpyHostToHost && kind != hipMemcpyDeviceToHost,
          hipErrorInvalidMemcpyDirection);
  return makeCopy(symbolBytes(symbol, bytes, offset), source, bytes, kind);
}

Copy makeCopyFromSymbol(void* destination, const void* symbol, size_t bytes, size_t offset,
                        hipMemcpyKind kind) {
  require(kind != hipMemcpyHostToHost && kind != hipMemcpyHostToDevice,
          hipErrorInvalidMemcpyDirection);
  return makeCopy(destination, symbolBytes(symbol, bytes, offset), bytes, kind);
}

Fill makeFill(const hipMemsetParams& fill) {
  require((fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4) &&
          fill.height > 0 && fill.width <= SIZE_MAX / fill.elementSize);
  size_t rowBytes = fill.width * fill.elementSize;
  require(fill.height == 1 || rowBytes <= fill.pitch);
  require(checkExtent({fill.dst, fill.pitch}, {}, {rowBytes, fill.height, 1}).has_value());
  return {fill};
}

void enqueue(Stream& stream, const Copy& copy) {
  stream.push([copy] { run(copy.parameters); });
}

void enqueue(Stream& stream, const Fill& fill) {
  stream.push([fill] { run(fill.parameters); });
}

// Each defines a function with the parameters that come last, and its twin that also takes a
// stream.
#define COPY_FUNCTIONS(name, copy, ...)                                                            \
  hipError_t name(__VA_ARGS__) {                                                                   \
    return copyCall(Call::Synchronous, nullptr, [&] { return copy; });                             \
  }                                                                                                \
  hipError_t name##Async(__VA_ARGS__, hipStream_t stream) {                                        \
    return copyCall(Call::Asynchronous, stream, [&] { return copy; });                             \
  }
#define FILL_FUNCTIONS(name, memory, elementBytes, extent, ...)                                    \
  hipError_t name(__VA_ARGS__) {                                                                   \
    return fillCall(Call::Synchronous, nullptr, memory, value, elementBytes, extent);              \
  }                                                                                                \
  hipError_t name##Async(__VA_ARGS__, hipStream_t stream) {                                        \
    return fillCall(Call::Asynchronous, stream, memory, value, elementBytes, extent);              \
  }

using HostSource = std::conditional_t<HIP_VERSION_MAJOR >= 7, const void*, void*>;

extern "C" {

COPY_FUNCTIONS(hipMemcpy, makeCopy(to, from, bytes, kind), void* to, const void* from, size_t bytes,
               hipMemcpyKind kind)
COPY_FUNCTIONS(hipMemcpyHtoD, makeCopy(to, from, bytes, hipMemcpyHostToDevice), hipDeviceptr_t to,
               HostSource from, size_t bytes)
COPY_FUNCTIONS(hipMemcpyDtoH, makeCopy(to, from, bytes, hipMemcpyDeviceToHost), void* to,
               hipDeviceptr_t from, size_t bytes)
COPY_FUNCTIONS(hipMemcpyDtoD, makeCopy(to, from, bytes, hipMemcpyDeviceToDevice), hipDeviceptr_t to,
               hipDeviceptr_t from, size_t bytes)
COPY_FUNCTIONS(hipMemcpyPeer,
               (requireDevice(toDevice), requireDevice(fromDevice),
                makeCopy(to, from, bytes, hipMemcpyDeviceToDevice)),
               void* to, int toDevice, const void* from, int fromDevice, size_t bytes)
COPY_FUNCTIONS(hipMemcpyToSymbol, makeCopyToSymbol(symbol, from, bytes, offset, kind),
               const void* symbol, const void* from, size_t bytes, size_t offset,
               hipMemcpyKind kind)
COPY_FUNCTIONS(hipMemcpyFromSymbol, makeCopyFromSymbol(to, symbol, bytes, offset, kind), void* to,
               const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind)
COPY_FUNCTIONS(hipMemcpy2D, makeCopy2D(to, toPitch, from, fromPitch, width, height, kind), void* to,
               size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t height,
               hipMemcpyKind kind)
COPY_FUNCTIONS(hipMemcpy3D, makeCopy(deref(parameters)), const hipMemcpy3DParms* parameters)
COPY_FUNCTIONS(hipMemcpyParam2D, makeCopy(convertRows(deref(parameters))),
               const hip_Memcpy2D* parameters)
COPY_FUNCTIONS(hipDrvMemcpy3D, makeDriverCopy(deref(parameters)), const HIP_MEMCPY3D* parameters)

FILL_FUNCTIONS(hipMemset, {to}, 1, (hipExtent{count, 1, 1}), void* to, int value, size_t count)
FILL_FUNCTIONS(hipMemsetD8, {to}, 1, (hipExtent{count, 1, 1}), void* to, unsigned char value,
               size_t count)
FILL_FUNCTIONS(hipMemsetD16, {to}, 2, (hipExtent{count, 1, 1}), void* to, unsigned short value,
               size_t count)
FILL_FUNCTIONS(hipMemsetD32, {to}, 4, (hipExtent{count, 1, 1}), void* to, int value, size_t count)
FILL_FUNCTIONS(hipMemset2D, (hipPitchedPtr{to, pitch}), 1, (hipExtent{width, height, 1}), void* to,
               size_t pitch, int value, size_t width, size_t height)
FILL_FUNCTIONS(hipMemset3D, to, 1, extent, hipPitchedPtr to, int value, hipExtent extent)

hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D* parameters) {
  return hipMemcpyParam2D(parameters);
}

hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                               hipStream_t stream) {
  return api(
      [&] { submitCopy(*findStream(stream), Call::Synchronous, makeCopy(to, from, bytes, kind)); });
}

} // extern "C"
} // namespace ldsrace::hip
