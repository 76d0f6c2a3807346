#include "bench/races/harness.h"

#include <cstdio>
#include <stdexcept>

namespace ldsrace::bench {
namespace {

void require(hipError_t status, const std::string& action) {
  if (status != hipSuccess)
    throw std::runtime_error("cannot " + action + ": HIP error " + std::to_string(status));
}

} // namespace

Harness::Harness(const std::string& codeObjectPath, const std::string& kernel, unsigned launches)
    : launches(launches) {
  require(hipModuleLoad(&module, codeObjectPath.c_str()), "load " + codeObjectPath);
  require(hipModuleGetFunction(&function, module, kernel.c_str()),
          "find " + kernel + " in " + codeObjectPath);
}

Harness::~Harness() {
  for (void* address : allocations)
    (void)hipFree(address);
  (void)hipModuleUnload(module);
}

void* Harness::allocate(size_t bytes) {
  void* address = nullptr;
  require(hipMalloc(&address, bytes), "allocate " + std::to_string(bytes) + " bytes");
  return allocations.emplace_back(address);
}

void Harness::copy(void* to, const void* from, size_t bytes, hipMemcpyKind direction) {
  require(hipMemcpy(to, from, bytes, direction), "copy");
}

void Harness::timeLaunches(const Shape& shape, void** arguments) {
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  require(hipEventCreate(&start), "create an event");
  require(hipEventCreate(&stop), "create an event");
  for (unsigned launch = 1; launch <= launches; launch++) {
    for (const auto& output : outputs)
      require(hipMemset(output.address, 0, output.count), "clear an output");
    require(hipDeviceSynchronize(), "synchronise");
    require(hipEventRecord(start, nullptr), "record an event");
    require(hipModuleLaunchKernel(function, shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x,
                                  shape.block.y, shape.block.z, shape.dynamicLdsBytes, nullptr,
                                  arguments, nullptr),
            "launch");
    require(hipEventRecord(stop, nullptr), "record an event");
    require(hipDeviceSynchronize(), "run the kernel");
    float milliseconds = 0;
    require(hipEventElapsedTime(&milliseconds, start, stop), "read the events");
    std::printf("launch %u: %.6f ms\n", launch, milliseconds);
  }
  require(hipEventDestroy(start), "destroy an event");
  require(hipEventDestroy(stop), "destroy an event");
}

} // namespace ldsrace::bench
