// The device that the simulator presents: a gfx950 with 32 compute units.
#pragma once

#include <cstdint>

namespace ldsrace::sim {

namespace device {
inline constexpr const char* architecture = "gfx950";
inline constexpr uint32_t waveSize = 64;
inline constexpr uint32_t computeUnits = 32;
inline constexpr uint32_t simdsPerComputeUnit = 4;
inline constexpr uint32_t wavesPerSimd = 8;
/// Per lane, for VGPRs and AGPRs together.
inline constexpr uint32_t vectorRegistersPerSimd = 512;
inline constexpr uint32_t scalarRegistersPerSimd = 800;
/// Per compute unit, and also the most that one workgroup can have.
inline constexpr uint32_t ldsBytes = 160 * 1024;
inline constexpr uint32_t maxThreadsPerWorkgroup = 1024;
inline constexpr uint32_t maxThreadsPerComputeUnit = simdsPerComputeUnit * wavesPerSimd * waveSize;
inline constexpr uint32_t maxScratchBytesPerThread = 128 * 1024;
/// The unit in which LDS is allocated.
inline constexpr uint32_t ldsGranuleBytes = 1280;
/// The rate of `s_memtime`.
inline constexpr uint32_t shaderClockKilohertz = 1'000'000;
/// The rate of `s_memrealtime`.
inline constexpr uint32_t wallClockKilohertz = 100'000;
} // namespace device

/// What one workgroup takes from a compute unit.
struct WorkgroupResources {
  uint32_t threads = 0;
  uint32_t vectorRegisters = 0;
  uint32_t scalarRegisters = 0;
  /// Static and dynamic.
  uint32_t ldsBytes = 0;
};

/// How many such workgroups a compute unit holds at once; 0 if not even one fits. A dispatch never
/// has more than `device::computeUnits` times as many running.
uint32_t workgroupsPerComputeUnit(const WorkgroupResources& resources);

} // namespace ldsrace::sim
