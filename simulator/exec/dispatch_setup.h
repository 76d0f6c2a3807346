// What the host runtime and the command processor prepare for a dispatch: the AQL packet, the
// kernel arguments and the registers that every wave starts with (AMDGPUUsage, "Initial Kernel
// Execution State").
#pragma once

#include "simulator/exec/program.h"
#include "simulator/exec/wave.h"

namespace ldsrace::sim {

/// Registers and LDS hold leftovers on a GPU. This stands for them: repeated, it is not zero, not a
/// NaN and not a valid address.
inline constexpr u8 leftoverByte = 0x2b;

class DispatchSetup {
public:
  /// Throws a `Fault` if the device could not run the dispatch.
  DispatchSetup(AddressSpace& memory, const Dispatch& dispatch, const Options& options);
  DispatchSetup(const DispatchSetup&) = delete;
  DispatchSetup& operator=(const DispatchSetup&) = delete;
  ~DispatchSetup() { memory.free(packetMemory); }

  /// The workgroup with the given number, counting along x first.
  WorkgroupInfo workgroup(u64 number) const;
  /// Gives a wave, whose index is set, its registers and its first instruction.
  void startWave(Wave& wave, const WorkgroupInfo& group) const;

  AddressSpace& memory;
  const Dispatch& dispatch;
  const Options& options;
  const Kernel& kernel;
  CodeCache& code;
  /// Tells this dispatch from every other of the process.
  const u64 id;
  u64 workgroupCount = 1;
  u32 residentLimit = 0;
  /// Per lane.
  u32 scratchBytes = 0;
  u32 vgprCount = 0;
  u32 agprCount = 0;

private:
  struct Header;

  void checkLimits();
  void writePacket();
  u64 hiddenArgument(llvm::StringRef kind) const;
  void chooseUserRegisters();
  Header& header() const { return *static_cast<Header*>(packetMemory); }
  u8* kernargs() const;

  llvm::amdhsa::kernel_descriptor_t descriptor{};
  std::array<u32, 3> workgroupCounts{};
  /// A `Header`, then the kernel arguments.
  void* packetMemory = nullptr;
  llvm::SmallVector<u32, 32> userRegisters;
  Block* entry = nullptr;
};

} // namespace ldsrace::sim
