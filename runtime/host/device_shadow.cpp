#include "runtime/host/device_shadow.h"

#include <algorithm>

namespace ldsrace::runtime {
namespace {

void* allocate(size_t bytes) {
  void* memory = nullptr;
  require(HIP_AS(hipMalloc, hipError_t(void**, size_t))(&memory, bytes),
          "allocating shadow memory");
  return memory;
}

} // namespace

DeviceShadow::DeviceShadow(int device) : device(device) {
  HIP_REQUIRE(hipStreamCreateWithFlags, &stream, hipStreamNonBlocking);
}

uint32_t DeviceShadow::attribute(hipDeviceAttribute_t which) const {
  int value = 0;
  HIP_REQUIRE(hipDeviceGetAttribute, &value, which, device);
  return value;
}

uint32_t DeviceShadow::unitWaves() const {
  return attribute(hipDeviceAttributeMaxThreadsPerMultiProcessor) /
         attribute(hipDeviceAttributeWarpSize);
}

uint64_t DeviceShadow::context(FindingBuffer& findings, const Options& options) {
  if (onDevice != nullptr)
    return reinterpret_cast<uint64_t>(onDevice);

  void* mapped = shareWithDevice(&findings, sizeof findings);

  // Four more nodes for each LDS word of the device.
  uint64_t ldsBytes = uint64_t{attribute(hipDeviceAttributeMultiprocessorCount)} *
                      attribute(hipDeviceAttributeMaxSharedMemoryPerBlock);
  arenaBytes = options.arenaMib != 0 ? uint64_t{options.arenaMib} << 20 : ldsBytes * sizeof(Node);
  Context context = {.findings = reinterpret_cast<uint64_t>(mapped),
                     .arenaBytes = arenaBytes,
                     .timeLimit = options.clockLimit,
                     .residentWaves =
                         attribute(hipDeviceAttributeMultiprocessorCount) * unitWaves(),
                     .seed = options.seed};
  auto* address = static_cast<Context*>(allocate(sizeof context));
  write(address, &context, sizeof context);
  onDevice = address;
  return reinterpret_cast<uint64_t>(onDevice);
}

bool DeviceShadow::hasPoolFor(uint32_t ldsBytes) const {
  // HIP refuses a launch that is past every class.
  return sizeClassOf(ldsBytes) >= sizeClassCount || hasPool[sizeClassOf(ldsBytes)];
}

void DeviceShadow::addPoolFor(uint32_t ldsBytes) {
  if (hasPoolFor(ldsBytes))
    return;
  if (!hasArena) {
    void* arena = allocate(arenaBytes);
    write(&onDevice->arena, static_cast<void*>(&arena), sizeof arena);
    hasArena = true;
  }
  // On these GPUs one workgroup can have all the LDS of a compute unit.
  uint32_t unitLds = attribute(hipDeviceAttributeMaxSharedMemoryPerBlock);
  uint32_t sizeClass = sizeClassOf(ldsBytes);
  uint32_t mostBytes = 1024U << sizeClass;
  uint32_t leastBytes = sizeClass == 0 ? 1 : mostBytes / 2 + 1;
  uint32_t resident = attribute(hipDeviceAttributeMultiprocessorCount) *
                      std::clamp(unitLds / leastBytes, 1U, unitWaves());

  // The spare slots keep searches short.
  Pool pool = {.slotCount = resident + resident / 4 + 1,
               .wordCount = std::min(mostBytes, unitLds) / 4};
  size_t bytes = pool.slotCount * pool.slotBytes();
  void* slots = allocate(bytes);
  HIP_REQUIRE(hipMemsetAsync, slots, 0, bytes, stream);
  pool.slots = reinterpret_cast<uint64_t>(slots);
  write(&onDevice->pools[sizeClass], &pool, sizeof pool);
  hasPool[sizeClass] = true;
}

void DeviceShadow::read(void* to, const void* from, size_t bytes) const {
  HIP_REQUIRE(hipMemcpyAsync, to, from, bytes, hipMemcpyDeviceToHost, stream);
  HIP_REQUIRE(hipStreamSynchronize, stream);
}

void DeviceShadow::write(void* to, const void* from, size_t bytes) const {
  HIP_REQUIRE(hipMemcpyAsync, to, from, bytes, hipMemcpyHostToDevice, stream);
  HIP_REQUIRE(hipStreamSynchronize, stream);
}

} // namespace ldsrace::runtime
