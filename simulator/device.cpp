#include "simulator/device.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace ldsrace::sim {

uint32_t workgroupsPerComputeUnit(const WorkgroupResources& resources) {
  if (resources.threads == 0 || resources.threads > device::maxThreadsPerWorkgroup)
    return 0;
  auto fitting = [](uint32_t available, uint32_t needed, uint32_t granule) {
    return available / static_cast<uint32_t>(llvm::alignTo(std::max(needed, 1U), granule));
  };
  const uint32_t wavesPerSimd = std::min(
      {device::wavesPerSimd, fitting(device::vectorRegistersPerSimd, resources.vectorRegisters, 8),
       fitting(device::scalarRegistersPerSimd, resources.scalarRegisters, 1)});
  const uint32_t waves = llvm::divideCeil(resources.threads, device::waveSize);
  return std::min(wavesPerSimd * device::simdsPerComputeUnit / waves,
                  fitting(device::ldsBytes, resources.ldsBytes, device::ldsGranuleBytes));
}

} // namespace ldsrace::sim
