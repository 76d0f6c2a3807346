// Allocating, freeing and asking about memory. All kinds are host memory in the simulator's address
// space; the kind decides only what HIP says about a pointer, and which copies make the host wait.
#include "simulator/hip/allocation.h"

#include "simulator/address_space.h"
#include "simulator/hip/capture.h"
#include "simulator/hip/process.h"

#include <unistd.h>

#include <algorithm>

namespace ldsrace::hip {
namespace {

/// An MI350's memory. Untouched pages cost nothing, so more than the host has can be allocated.
constexpr size_t largestAllocation = size_t{288} << 30;
constexpr size_t pitchAlignment = 256;

/// Those that the program has yet to free.
std::map<const void*, std::shared_ptr<Allocation>> allocations;

void* keep(const std::shared_ptr<Allocation>& allocation) {
  allocations[allocation->pointer] = allocation;
  return allocation->pointer;
}

hipError_t allocate(void** pointer, size_t bytes, MemoryKind kind, unsigned flags = 0) {
  return api([&] {
    requireUnsafeCallAllowed();
    deref(pointer) = nullptr;
    if (bytes > 0)
      *pointer = keep(makeAllocation(bytes, kind, thisThread.device, flags));
  });
}

void releaseWhenIdle(void* pointer, bool isRegistered, hipError_t ifUnknown) {
  auto found = allocations.find(pointer);
  require(found != allocations.end() && !found->second->isPermanent &&
              (found->second->kind == MemoryKind::Registered) == isRegistered,
          ifUnknown);
  // Any device may be using it.
  Queue::finishAll();
  allocations.erase(pointer);
}

Region regionOf(const void* address, hipError_t ifUnknown = hipErrorInvalidValue) {
  std::optional<Region> region = findRegion(address);
  require(region.has_value(), ifUnknown);
  return *region;
}

bool isHostMemory(const Region& region) {
  return region.kind == MemoryKind::Pinned || region.kind == MemoryKind::Registered;
}

hipMemoryType memoryType(const Region& region) {
  if (region.kind == MemoryKind::Managed)
    return hipMemoryTypeManaged;
  return isHostMemory(region) ? hipMemoryTypeHost : hipMemoryTypeDevice;
}

template <typename T>
void storeAs(void* result, T value) {
  deref(static_cast<T*>(result)) = value;
}

} // namespace

Allocation::~Allocation() {
  if (poolUsage)
    *poolUsage -= size;
  if (kind == MemoryKind::Registered)
    addressSpace().removeHostRange(pointer);
  else
    addressSpace().free(pointer);
}

std::shared_ptr<Allocation> makeAllocation(size_t bytes, MemoryKind kind, int device,
                                           unsigned flags) {
  void* pointer = bytes <= largestAllocation ? addressSpace().allocate(bytes + allocationPadding(),
                                                                       kind != MemoryKind::Device &&
                                                                           isHostMemoryWatchable())
                                             : nullptr;
  require(pointer != nullptr, hipErrorOutOfMemory);
  return std::make_shared<Allocation>(
      Region{static_cast<char*>(pointer), bytes, kind, device, flags});
}

void* keepForever(const std::shared_ptr<Allocation>& allocation) {
  allocation->isPermanent = true;
  return keep(allocation);
}

std::optional<Region> findRegion(const void* address) {
  std::optional<sim::AddressRange> range = addressSpace().find(reinterpret_cast<uint64_t>(address));
  if (!range)
    return std::nullopt;
  auto* begin = reinterpret_cast<char*>(range->begin);
  auto found = allocations.find(begin);
  if (found == allocations.end())
    return Region{begin, range->size, MemoryKind::Device, thisThread.device};
  const Region& region = *found->second;
  bool isInPadding = static_cast<const char*>(address) >= begin + region.size;
  return isInPadding ? std::nullopt : std::optional(region);
}

size_t totalDeviceMemory() {
  return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

void resetAllocations(int device) {
  std::erase_if(allocations, [&](const auto& entry) {
    return entry.second->device == device && !entry.second->isPermanent;
  });
}

void enqueue(Stream& /*stream*/, const Allocate& allocate) { keep(allocate.allocation); }

void enqueue(Stream& stream, const Free& free) {
  auto entry = allocations.extract(free.pointer);
  require(!entry.empty());
  stream.push([keptUntilNow = std::move(entry.mapped())] {});
}

extern "C" {

hipError_t hipMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, MemoryKind::Device);
}

hipError_t hipExtMallocWithFlags(void** pointer, size_t bytes, unsigned flags) {
  return allocate(pointer, bytes, MemoryKind::Device, flags);
}

hipError_t hipMallocManaged(void** pointer, size_t bytes, unsigned flags) {
  if (bytes == 0 || (flags != hipMemAttachGlobal && flags != hipMemAttachHost))
    return refuse(hipErrorInvalidValue);
  return allocate(pointer, bytes, MemoryKind::Managed, flags);
}

hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned flags) {
  if ((flags & hipHostMallocCoherent) && (flags & hipHostMallocNonCoherent))
    return refuse(hipErrorInvalidValue);
  return allocate(pointer, bytes, MemoryKind::Pinned, flags);
}

hipError_t hipHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return hipHostMalloc(pointer, bytes, flags);
}

hipError_t hipMallocHost(void** pointer, size_t bytes) { return hipHostMalloc(pointer, bytes, 0); }

hipError_t hipMemAllocHost(void** pointer, size_t bytes) { return hipMallocHost(pointer, bytes); }

hipError_t hipMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  size_t bytes = 0;
  if (!pitch || width > largestAllocation)
    return refuse(hipErrorInvalidValue);
  *pitch = (width + pitchAlignment - 1) / pitchAlignment * pitchAlignment;
  return hipMalloc(pointer, __builtin_mul_overflow(*pitch, height, &bytes) ? SIZE_MAX : bytes);
}

hipError_t hipMemAllocPitch(hipDeviceptr_t* pointer, size_t* pitch, size_t width, size_t height,
                            unsigned /*elementBytes*/) {
  return hipMallocPitch(pointer, pitch, width, height);
}

hipError_t hipMalloc3D(hipPitchedPtr* result, hipExtent extent) {
  size_t rows = 0;
  if (!result || __builtin_mul_overflow(extent.height, extent.depth, &rows))
    return refuse(hipErrorInvalidValue);
  *result = {.xsize = extent.width, .ysize = extent.height};
  return hipMallocPitch(&result->ptr, &result->pitch, extent.width, rows);
}

hipError_t hipFree(void* pointer) {
  return api([&] {
    requireUnsafeCallAllowed();
    if (pointer)
      releaseWhenIdle(pointer, /*isRegistered=*/false, hipErrorInvalidValue);
  });
}

hipError_t hipHostFree(void* pointer) { return hipFree(pointer); }

hipError_t hipFreeHost(void* pointer) { return hipFree(pointer); }

hipError_t hipHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return api([&] {
    requireUnsafeCallAllowed();
    require(pointer && bytes > 0);
    require(addressSpace().addHostRange(pointer, bytes), hipErrorHostMemoryAlreadyRegistered);
    keep(std::make_shared<Allocation>(Region{static_cast<char*>(pointer), bytes,
                                             MemoryKind::Registered, thisThread.device, flags}));
  });
}

hipError_t hipHostUnregister(void* pointer) {
  return api([&] {
    requireUnsafeCallAllowed();
    require(pointer != nullptr);
    releaseWhenIdle(pointer, /*isRegistered=*/true, hipErrorHostMemoryNotRegistered);
  });
}

hipError_t hipHostGetDevicePointer(void** devicePointer, void* hostPointer, unsigned flags) {
  return api([&] {
    require(flags == 0 && findRegion(hostPointer));
    deref(devicePointer) = hostPointer;
  });
}

hipError_t hipHostGetFlags(unsigned* flags, void* pointer) {
  return api([&] { deref(flags) = regionOf(pointer).flags; });
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  return api([&] {
    size_t used = 0;
    for (const auto& [pointer, allocation] : allocations)
      if (allocation->device == thisThread.device && !isHostMemory(*allocation))
        used += allocation->size;
    storeIfWanted(total, totalDeviceMemory());
    storeIfWanted(free, totalDeviceMemory() - std::min(used, totalDeviceMemory()));
  });
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* size, hipDeviceptr_t pointer) {
  return api([&] {
    Region region = regionOf(pointer, hipErrorNotFound);
    storeIfWanted(base, region.pointer);
    storeIfWanted(size, region.size);
  });
}

hipError_t hipMemPtrGetInfo(void* pointer, size_t* size) {
  return api([&] { deref(size) = regionOf(pointer).size; });
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* attributes, const void* pointer) {
  return api([&] {
    deref(attributes) = {.type = hipMemoryTypeUnregistered, .device = hipInvalidDeviceId};
    auto* address = const_cast<void*>(pointer);
    if (std::optional<Region> region = findRegion(pointer))
      *attributes = {.type = memoryType(*region),
                     .device = region->device,
                     .devicePointer = address,
                     .hostPointer = region->kind == MemoryKind::Device ? nullptr : address,
                     .isManaged = region->kind == MemoryKind::Managed,
                     .allocationFlags = region->flags};
  });
}

hipError_t hipPointerGetAttribute(void* result, hipPointer_attribute attribute,
                                  hipDeviceptr_t pointer) {
  return api([&] {
    Region region = regionOf(pointer);
    switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return storeAs(result, memoryType(region));
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER:
      require(region.kind != MemoryKind::Device);
      [[fallthrough]];
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return storeAs(result, pointer);
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED:
      return storeAs<bool>(result, region.kind == MemoryKind::Managed);
    case HIP_POINTER_ATTRIBUTE_MAPPED:
      return storeAs<bool>(result, true);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return storeAs(result, region.device);
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return storeAs(result, region.pointer);
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE:
      return storeAs(result, region.size);
    default:
      failUnimplemented("this attribute of hipPointerGetAttribute");
    }
  });
}

hipError_t hipDrvPointerGetAttributes(unsigned count, hipPointer_attribute* attributes,
                                      void** results, hipDeviceptr_t pointer) {
  hipError_t error = count > 0 && attributes && results ? hipSuccess : refuse(hipErrorInvalidValue);
  for (unsigned i = 0; i < count && error == hipSuccess; ++i)
    error = hip::hipPointerGetAttribute(results[i], attributes[i], pointer);
  return error;
}

} // extern "C"
} // namespace ldsrace::hip
