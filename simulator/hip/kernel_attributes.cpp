// What a program can ask about a kernel: its resources, and how many workgroups fit at once.
#include "simulator/hip/kernel_attributes.h"

#include "simulator/hip/module.h"
#include "simulator/module.h"

#include <array>

namespace ldsrace::hip {
namespace {

const sim::Kernel& findKernel(const void* stubOrHandle) {
  return findFunction(stubOrHandle, thisThread.device)->kernel;
}

hipFuncAttributes attributesOf(const sim::Kernel& kernel) {
  constexpr int architectureVersion = 95;
  return {.binaryVersion = architectureVersion,
          .localSizeBytes = kernel.scratchBytes,
          .maxDynamicSharedSizeBytes = static_cast<int>(maxDynamicLdsBytes(kernel)),
          .maxThreadsPerBlock = static_cast<int>(kernel.maxThreadsPerWorkgroup),
          .numRegs = static_cast<int>(kernel.vectorRegisters),
          .ptxVersion = architectureVersion,
          .sharedSizeBytes = kernel.staticLdsBytes};
}

} // namespace

uint32_t maxDynamicLdsBytes(const sim::Kernel& kernel) {
  return sim::device::ldsBytes - std::min(kernel.staticLdsBytes, sim::device::ldsBytes);
}

int workgroupsPerComputeUnit(const sim::Kernel& kernel, uint32_t threads, size_t dynamicLdsBytes) {
  if (threads > sim::device::maxThreadsPerWorkgroup || dynamicLdsBytes > maxDynamicLdsBytes(kernel))
    return 0;
  return sim::workgroupsPerComputeUnit(kernel.resources(threads, dynamicLdsBytes));
}

extern "C" {

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* stub) {
  return api([&] { deref(attributes) = attributesOf(findKernel(stub)); });
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute,
                               hipFunction_t function) {
  return api([&] {
    hipFuncAttributes all = attributesOf(findFunction(function)->kernel);
    // In the order of hipFunction_attribute.
    std::array<int64_t, 10> values = {all.maxThreadsPerBlock,
                                      static_cast<int64_t>(all.sharedSizeBytes),
                                      static_cast<int64_t>(all.constSizeBytes),
                                      static_cast<int64_t>(all.localSizeBytes),
                                      all.numRegs,
                                      all.ptxVersion,
                                      all.binaryVersion,
                                      all.cacheModeCA,
                                      all.maxDynamicSharedSizeBytes,
                                      all.preferredShmemCarveout};
    require(static_cast<size_t>(attribute) < values.size());
    deref(value) = static_cast<int>(values[attribute]);
  });
}

// AMD GPUs have neither a carve-out nor an opt-in for large LDS, so these only check.

hipError_t hipFuncSetAttribute(const void* stub, hipFuncAttribute attribute, int value) {
  return api([&] {
    const sim::Kernel& kernel = findKernel(stub);
    if (attribute == hipFuncAttributeMaxDynamicSharedMemorySize)
      require(value >= 0 && static_cast<uint32_t>(value) <= maxDynamicLdsBytes(kernel));
    else
      require(attribute == hipFuncAttributePreferredSharedMemoryCarveout && value >= -1 &&
              value <= 100);
  });
}

hipError_t hipFuncSetCacheConfig(const void* stub, hipFuncCache_t /*config*/) {
  return api([&] { findKernel(stub); });
}

hipError_t hipFuncSetSharedMemConfig(const void* stub, hipSharedMemConfig /*config*/) {
  return api([&] { findKernel(stub); });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* workgroups, const void* stub,
                                                        int threads, size_t ldsBytes) {
  return api([&] {
    require(threads > 0);
    deref(workgroups) = workgroupsPerComputeUnit(findKernel(stub), threads, ldsBytes);
  });
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* gridSize, int* blockSize, const void* stub,
                                             size_t ldsBytes, int blockSizeLimit) {
  return api([&] {
    const sim::Kernel& kernel = findKernel(stub);
    int threads = static_cast<int>(kernel.maxThreadsPerWorkgroup);
    if (blockSizeLimit > 0)
      threads = std::min(threads, blockSizeLimit);
    deref(blockSize) = threads;
    deref(gridSize) =
        workgroupsPerComputeUnit(kernel, threads, ldsBytes) * sim::device::computeUnits;
  });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* workgroups, const void* stub,
                                                                 int threads, size_t ldsBytes,
                                                                 unsigned) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(workgroups, stub, threads, ldsBytes);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* workgroups,
                                                              hipFunction_t function, int threads,
                                                              size_t ldsBytes) {
  return hip::hipOccupancyMaxActiveBlocksPerMultiprocessor(workgroups, function, threads, ldsBytes);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* workgroups,
                                                                       hipFunction_t function,
                                                                       int threads, size_t ldsBytes,
                                                                       unsigned) {
  return hip::hipOccupancyMaxActiveBlocksPerMultiprocessor(workgroups, function, threads, ldsBytes);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* gridSize, int* blockSize,
                                                   hipFunction_t function, size_t ldsBytes,
                                                   int limit) {
  return hip::hipOccupancyMaxPotentialBlockSize(gridSize, blockSize, function, ldsBytes, limit);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* gridSize, int* blockSize,
                                                            hipFunction_t function, size_t ldsBytes,
                                                            int limit, unsigned) {
  return hip::hipOccupancyMaxPotentialBlockSize(gridSize, blockSize, function, ldsBytes, limit);
}

} // extern "C"
} // namespace ldsrace::hip
