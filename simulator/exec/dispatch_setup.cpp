#include "simulator/exec/dispatch_setup.h"

#include <llvm/ADT/StringSwitch.h>

#include <numeric>

namespace ldsrace::sim {

using namespace llvm::amdhsa;

static constexpr u32 leftover = leftoverByte * 0x01010101U;
/// Firmware that preloads arguments skips the prologue that would load them.
static constexpr u64 preloadPrologueBytes = 256;
/// Wide scalar loads may read beyond the last argument.
static constexpr u32 kernargPadding = 128;

struct alignas(256) DispatchSetup::Header {
  /// hsa_kernel_dispatch_packet_t.
  struct Packet {
    u16 header;
    u16 dimensions;
    std::array<u16, 4> block;
    std::array<u32, 3> gridThreads;
    u32 scratchBytes;
    u32 ldsBytes;
    u64 descriptor;
    u64 kernargs;
    u64 reserved;
    u64 completionSignal;
  } packet;
  /// The start of amd_queue_t.
  struct Queue {
    std::array<u32, 16> unused;
    u32 ldsApertureHigh;
    u32 scratchApertureHigh;
  } queue;
  /// The device library's mg_info, for `grid_group::sync`.
  struct GridSync {
    u64 multiGridBarrier;
    u32 gridId;
    u32 gridCount;
    u64 threadsInEarlierGrids;
    u64 threadsInAllGrids;
    u64 barrier;
    u32 workgroupCount;
  } gridSync;
};

static Flavour chooseFlavour(const Dispatch& dispatch, const Options& options) {
  const bool observed = static_cast<bool>(dispatch.observation.beginWorkgroup);
  return {.avx512 = hostHasAvx512() && options.allowAvx512,
          .lateLoads = options.lateLoads,
          .lockstep = options.lockstep,
          .rounding = options.rounding,
          .observed = observed,
          .observesEveryInstruction = observed && dispatch.observation.everyInstruction};
}

static u64 nextDispatchId() {
  static std::atomic<u64> count = 0;
  return count++;
}

static void require(bool condition, const char* cause) {
  if (!condition)
    throw Fault{Fault::Kind::InvalidLaunch, cause};
}

DispatchSetup::DispatchSetup(AddressSpace& memory, const Dispatch& dispatch, const Options& options)
    : memory(memory), dispatch(dispatch), options(options), kernel(*dispatch.kernel),
      code(kernel.program->code(chooseFlavour(dispatch, options))), id(nextDispatchId()) {
  std::memcpy(&descriptor, reinterpret_cast<const void*>(kernel.descriptorAddress),
              sizeof(descriptor));
  checkLimits();
  writePacket();
  chooseUserRegisters();

  vgprCount =
      4 *
      (AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc3, COMPUTE_PGM_RSRC3_GFX90A_ACCUM_OFFSET) + 1);
  agprCount = std::min(kernel.vectorRegisters - std::min(kernel.vectorRegisters, vgprCount), 256U);

  const u32 rsrc1 = descriptor.compute_pgm_rsrc1;
  // RSRC1 holds MODE's rounding and denormal fields from bit 12, then DX10_CLAMP and IEEE in bits
  // 21 and 23, and FP16_OVFL in bit 26.
  const Mode mode{(rsrc1 >> 12 & 0xff) | (rsrc1 >> 21 & 1) << 8 | (rsrc1 >> 23 & 1) << 9 |
                  (rsrc1 >> 26 & 1) * Mode::saturateHalvesBit};
  u64 start = kernel.descriptorAddress + descriptor.kernel_code_entry_byte_offset;
  if (AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_LENGTH) != 0)
    start += preloadPrologueBytes;
  entry = &code.blockAt(start - kernel.program->base(), mode);
}

void DispatchSetup::checkLimits() {
  require(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"),
          "the simulator needs a processor with AVX2");
  u32 threads = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const u32 extent = dispatch.block[axis];
    require(extent > 0 && extent <= device::maxThreadsPerWorkgroup, "the block size is invalid");
    threads *= extent;
    workgroupCounts[axis] = llvm::divideCeil(dispatch.gridThreads[axis], extent);
    workgroupCount = llvm::SaturatingMultiply<u64>(workgroupCount, workgroupCounts[axis]);
  }
  require(threads <= kernel.maxThreadsPerWorkgroup, "the block is larger than the kernel allows");
  require(u64{kernel.staticLdsBytes} + dispatch.dynamicLdsBytes <= device::ldsBytes,
          "the workgroup needs more LDS than the device has");
  residentLimit = device::computeUnits *
                  workgroupsPerComputeUnit(kernel.resources(threads, dispatch.dynamicLdsBytes));
  require(residentLimit > 0, "the workgroup needs more registers than a compute unit has");
  require(!dispatch.cooperative || workgroupCount <= residentLimit,
          "the cooperative grid does not fit on the device");

  const u64 stack = kernel.usesDynamicStack ? dispatch.dynamicStackBytes : 0;
  require(kernel.scratchBytes + stack <= device::maxScratchBytesPerThread,
          "the kernel needs more scratch memory than the device allows");
  scratchBytes = llvm::alignTo(kernel.scratchBytes + stack, 16);
  require(scratchBytes == 0 || kernel.program->object().target() != "gfx90a",
          "the simulator has no scratch memory for gfx90a code");
}

u8* DispatchSetup::kernargs() const { return static_cast<u8*>(packetMemory) + sizeof(Header); }

void DispatchSetup::writePacket() {
  const u32 preloadEnd =
      4 * (AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_OFFSET) +
           AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_LENGTH));
  size_t kernargBytes =
      std::max<size_t>({kernel.kernargBytes, dispatch.arguments.size(), preloadEnd});
  for (const KernelArgument& argument : kernel.hiddenArguments)
    kernargBytes = std::max(kernargBytes, size_t{argument.offset} + argument.size);
  packetMemory = memory.allocate(sizeof(Header) + kernargBytes + kernargPadding);
  require(packetMemory, "there is no room for the kernel's arguments");

  constexpr u16 kernelDispatchPacket = 2;
  const auto& [x, y, z] = dispatch.gridThreads;
  const auto blockExtent = [&](unsigned axis) { return static_cast<u16>(dispatch.block[axis]); };
  new (packetMemory) Header{
      .packet = {.header = kernelDispatchPacket,
                 .dimensions = 3,
                 .block = {blockExtent(0), blockExtent(1), blockExtent(2)},
                 .gridThreads = dispatch.gridThreads,
                 .scratchBytes = scratchBytes,
                 .ldsBytes = kernel.staticLdsBytes + dispatch.dynamicLdsBytes,
                 .descriptor = kernel.descriptorAddress,
                 .kernargs = reinterpret_cast<u64>(kernargs())},
      .queue = {.ldsApertureHigh = ldsAperture >> 32, .scratchApertureHigh = scratchAperture >> 32},
      .gridSync = {.multiGridBarrier = dispatch.multiGrid.barrier,
                   .gridId = dispatch.multiGrid.index,
                   .gridCount = dispatch.multiGrid.count,
                   .threadsInEarlierGrids = dispatch.multiGrid.threadsInEarlierGrids,
                   .threadsInAllGrids = dispatch.multiGrid.threadsInEarlierGrids + u64{x} * y * z +
                                        dispatch.multiGrid.threadsInLaterGrids,
                   .workgroupCount = static_cast<u32>(workgroupCount)}};

  std::ranges::copy(dispatch.arguments, kernargs());
  for (const KernelArgument& argument : kernel.hiddenArguments) {
    const u64 value = hiddenArgument(argument.kind);
    std::memcpy(kernargs() + argument.offset, &value, std::min<size_t>(argument.size, 8));
  }
}

u64 DispatchSetup::hiddenArgument(llvm::StringRef kind) const {
  kind.consume_front("hidden_");
  if (kind.ends_with("_x") || kind.ends_with("_y") || kind.ends_with("_z")) {
    const unsigned axis = kind.back() - 'x';
    return llvm::StringSwitch<u64>(kind.drop_back(2))
        .Case("block_count", dispatch.gridThreads[axis] / dispatch.block[axis])
        .Case("group_size", dispatch.block[axis])
        .Case("remainder", dispatch.gridThreads[axis] % dispatch.block[axis])
        .Default(0);
  }
  const u64 gridSync = dispatch.cooperative ? reinterpret_cast<u64>(&header().gridSync) : 0;
  return llvm::StringSwitch<u64>(kind)
      .Case("grid_dims", header().packet.dimensions)
      .Case("dynamic_lds_size", dispatch.dynamicLdsBytes)
      .Case("hostcall_buffer", dispatch.host.hostcallBuffer)
      .Case("printf_buffer", dispatch.host.printfBuffer)
      .Case("heap_v1", dispatch.host.heap)
      .Case("multigrid_sync_arg", gridSync)
      .Case("queue_ptr", reinterpret_cast<u64>(&header().queue))
      .Case("shared_base", ldsAperture >> 32)
      .Case("private_base", scratchAperture >> 32)
      .Default(0);
}

void DispatchSetup::chooseUserRegisters() {
  auto addIf = [&](u32 property, u64 value, unsigned dwords) {
    if (!(descriptor.kernel_code_properties & property))
      return;
    for (unsigned dword = 0; dword < dwords; ++dword, value >>= 32)
      userRegisters.push_back(value);
  };
  addIf(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_BUFFER, 0, 4);
  addIf(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_PTR, reinterpret_cast<u64>(&header().packet), 2);
  addIf(KERNEL_CODE_PROPERTY_ENABLE_SGPR_QUEUE_PTR, reinterpret_cast<u64>(&header().queue), 2);
  addIf(KERNEL_CODE_PROPERTY_ENABLE_SGPR_KERNARG_SEGMENT_PTR, reinterpret_cast<u64>(kernargs()), 2);
  addIf(KERNEL_CODE_PROPERTY_ENABLE_SGPR_DISPATCH_ID, id, 2);
  addIf(KERNEL_CODE_PROPERTY_ENABLE_SGPR_FLAT_SCRATCH_INIT, 0, 2);
  addIf(KERNEL_CODE_PROPERTY_ENABLE_SGPR_PRIVATE_SEGMENT_SIZE, scratchBytes, 1);

  const u32 first = AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_OFFSET);
  const u32 count = AMDHSA_BITS_GET(descriptor.kernarg_preload, KERNARG_PRELOAD_SPEC_LENGTH);
  for (u32 dword = first; dword < first + count; ++dword)
    userRegisters.push_back(loadUnaligned<u32>(kernargs() + 4 * dword));
  // USER_SGPR_COUNT, whose name differs between LLVM versions.
  userRegisters.resize(descriptor.compute_pgm_rsrc2 >> 1 & 31, leftover);
}

WorkgroupInfo DispatchSetup::workgroup(u64 number) const {
  WorkgroupInfo group{.ldsBytes = header().packet.ldsBytes, .usesAvx512 = code.flavour.avx512};
  for (unsigned axis = 0; axis < 3; ++axis) {
    group.id[axis] = number % workgroupCounts[axis];
    number /= workgroupCounts[axis];
    group.size[axis] = std::min(dispatch.block[axis],
                                dispatch.gridThreads[axis] - group.id[axis] * dispatch.block[axis]);
  }
  return group;
}

/// Packs each lane's x, y and z into ten bits each, as far as the kernel asks for them.
static void writeThreadIds(Row& row, u32 firstThread, const std::array<u32, 3>& size, u32 axes) {
  const u32 wanted = (1U << 10 * axes) - 1;
  u32 x = firstThread % size[0];
  u32 y = firstThread / size[0] % size[1];
  u32 z = firstThread / size[0] / size[1];
  for (u32 lane = 0; lane < laneCount; x = 0) {
    const u32 run = std::min(laneCount - lane, size[0] - x);
    std::iota(&row[lane], &row[lane] + run, (x | y << 10 | z << 20) & wanted);
    lane += run;
    if (++y == size[1]) {
      y = 0;
      ++z;
    }
  }
}

void DispatchSetup::startWave(Wave& wave, const WorkgroupInfo& group) const {
  const u32 rsrc2 = descriptor.compute_pgm_rsrc2;
  const u32 threads = group.size[0] * group.size[1] * group.size[2];
  const u32 firstThread = wave.index * laneCount;
  const u32 threadIdAxes =
      std::min(AMDHSA_BITS_GET(rsrc2, COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID), 2U) + 1;

  std::fill_n(wave.scalars.begin(), scalar::exec, leftover);
  std::fill(wave.scalars.begin() + scalar::exec, wave.scalars.end(), 0);
  auto* next = std::ranges::copy(userRegisters, wave.scalars.data()).out;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (rsrc2 & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X << axis)
      *next++ = group.id[axis];
    wave.scalars[scalar::firstTrapTemporary + 8 + axis] = group.id[axis];
  }
  if (rsrc2 & COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO)
    *next = u32{wave.index == 0} << 31 | wave.index << 20 | llvm::divideCeil(threads, laneCount);
  wave.set(scalar::exec, llvm::maskTrailingOnes<u64>(std::min(threads - firstThread, laneCount)));

  std::memset(wave.rows(RowId::vgpr(0)), leftoverByte, vgprCount * sizeof(Row));
  std::memset(wave.rows(RowId::agpr(0)), leftoverByte, agprCount * sizeof(Row));
  if (wave.threadIdsFor != std::pair(group.size, threadIdAxes)) {
    wave.threadIdsFor = {group.size, threadIdAxes};
    writeThreadIds(wave.threadIds, firstThread, group.size, threadIdAxes);
  }
  wave.row(RowId::vgpr(0)) = wave.threadIds;

  wave.executed = 0;
  wave.state = Wave::State::Ready;
  wave.resumeAt = entry->entry.load(std::memory_order_acquire);
}

} // namespace ldsrace::sim
