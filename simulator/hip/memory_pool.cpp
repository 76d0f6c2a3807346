// Stream-ordered allocation. A pool keeps no freed memory: it only counts what is in use.
#include "simulator/hip/allocation.h"
#include "simulator/hip/device.h"
#include "simulator/hip/stream.h"

#include <algorithm>
#include <map>

namespace ldsrace::hip {
namespace {

struct Pool {
  int device = 0;
  std::shared_ptr<uint64_t> bytesInUse = std::make_shared<uint64_t>(0);
  uint64_t mostBytesInUse = 0;
  uint64_t releaseThreshold = 0;
  std::map<hipMemPoolAttr, int> reusePolicies = {{hipMemPoolReuseFollowEventDependencies, 1},
                                                 {hipMemPoolReuseAllowOpportunistic, 1},
                                                 {hipMemPoolReuseAllowInternalDependencies, 1}};
};

struct DevicePools {
  hipMemPool_t byDefault = nullptr;
  hipMemPool_t current = nullptr;
};

Handles<hipMemPool_t, Pool> pools;

Pool& findPool(hipMemPool_t handle) { return *pools.at(handle, hipErrorInvalidValue); }

DevicePools& poolsOf(int device) {
  static std::map<int, DevicePools> byDevice;
  requireDevice(device);
  DevicePools& result = byDevice[device];
  if (!result.byDefault)
    result.current = result.byDefault = pools.add(std::make_shared<Pool>(Pool{device}));
  return result;
}

void* allocateInOrder(size_t bytes, Pool& pool, Stream& stream) {
  if (bytes == 0)
    return nullptr;
  std::shared_ptr<Allocation> allocation = makeAllocation(bytes, MemoryKind::Device, pool.device);
  allocation->poolUsage = pool.bytesInUse;
  *pool.bytesInUse += bytes;
  pool.mostBytesInUse = std::max(pool.mostBytesInUse, *pool.bytesInUse);
  stream.submit(Allocate{allocation});
  return allocation->pointer;
}

uint64_t& byteCount(Pool& pool, hipMemPoolAttr attribute) {
  switch (attribute) {
  case hipMemPoolAttrReleaseThreshold:
    return pool.releaseThreshold;
  case hipMemPoolAttrReservedMemCurrent:
  case hipMemPoolAttrUsedMemCurrent:
    return *pool.bytesInUse;
  case hipMemPoolAttrReservedMemHigh:
  case hipMemPoolAttrUsedMemHigh:
    return pool.mostBytesInUse;
  default:
    fail(hipErrorInvalidValue);
  }
}

} // namespace

extern "C" {

hipError_t hipMallocAsync(void** pointer, size_t bytes, hipStream_t handle) {
  return api([&] {
    require(pointer != nullptr);
    std::shared_ptr<Stream> stream = findStream(handle);
    *pointer = allocateInOrder(bytes, findPool(poolsOf(stream->device).current), *stream);
  });
}

hipError_t hipMallocFromPoolAsync(void** pointer, size_t bytes, hipMemPool_t pool,
                                  hipStream_t stream) {
  return api([&] {
    require(pointer != nullptr);
    *pointer = allocateInOrder(bytes, findPool(pool), *findStream(stream));
  });
}

hipError_t hipFreeAsync(void* pointer, hipStream_t stream) {
  return api([&] {
    require(findRegion(pointer).has_value());
    findStream(stream)->submit(Free{pointer});
  });
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties) {
  return api([&] {
    require(pool && deref(properties).allocType == hipMemAllocationTypePinned &&
            properties->location.type == hipMemLocationTypeDevice);
    requireDevice(properties->location.id);
    *pool = pools.add(std::make_shared<Pool>(Pool{properties->location.id}));
  });
}

hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  return api([&] {
    DevicePools& devicePools = poolsOf(findPool(pool).device);
    require(pool != devicePools.byDefault);
    if (pool == devicePools.current)
      devicePools.current = devicePools.byDefault;
    pools.remove(pool, hipErrorInvalidValue);
  });
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device) {
  return api([&] { deref(pool) = poolsOf(device).byDefault; });
}

hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device) {
  return api([&] { deref(pool) = poolsOf(device).current; });
}

hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool) {
  return api([&] {
    require(findPool(pool).device == device, hipErrorInvalidDevice);
    poolsOf(device).current = pool;
  });
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t /*bytesToKeep*/) {
  return api([&] { findPool(pool); });
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t handle, hipMemPoolAttr attribute, void* value) {
  return api([&] {
    Pool& pool = findPool(handle);
    if (pool.reusePolicies.contains(attribute))
      deref(static_cast<int*>(value)) = pool.reusePolicies[attribute];
    else
      deref(static_cast<uint64_t*>(value)) = byteCount(pool, attribute);
  });
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t handle, hipMemPoolAttr attribute, void* value) {
  return api([&] {
    Pool& pool = findPool(handle);
    if (pool.reusePolicies.contains(attribute)) {
      pool.reusePolicies[attribute] = deref(static_cast<int*>(value));
      return;
    }
    // A high-water mark can only be reset, and the current use not be set at all.
    uint64_t& count = byteCount(pool, attribute);
    uint64_t bytes = deref(static_cast<uint64_t*>(value));
    require(&count == &pool.releaseThreshold || (&count == &pool.mostBytesInUse && bytes == 0));
    count = bytes;
  });
}

// Every device can reach every pool, so this only checks.
hipError_t hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc* accesses, size_t count) {
  return api([&] {
    findPool(pool);
    require(accesses || count == 0);
    for (size_t i = 0; i < count; ++i)
      requireDevice(accesses[i].location.id);
  });
}

} // extern "C"
} // namespace ldsrace::hip
