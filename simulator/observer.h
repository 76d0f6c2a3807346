// What a checker can learn about a running kernel, in the order in which the waves of a workgroup
// ran. Code is translated with these calls only when a dispatch has an observer, so they cost
// nothing otherwise.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

namespace ldsrace::sim {

struct Site {
  /// Within the workgroup.
  uint32_t wave = 0;
  /// The instruction's address in its code object.
  uint32_t address = 0;
};

enum class AccessKind { Read, Write, Atomic };

/// Consecutive instructions whose vector ones all run under one value of EXEC. A wait for `vmcnt`,
/// a load to LDS and a choice are always the first of theirs, and a barrier is the last.
struct CodeSpan {
  uint32_t begin = 0;
  uint32_t end = 0;
  /// Counts spans as they are translated. Several may begin at one address.
  uint32_t serial = 0;
  bool skipsVectors = false;
  /// If not zero, the span is one instruction that adds `index` to the numbers of some registers:
  /// `s_movrel*`, or a vector one after `s_set_gpr_idx_on`. Bits 0 to 2 stand for the sources, and
  /// bit 3 for the destination.
  uint8_t indexedOperands = 0;
  uint8_t index = 0;
};

/// The operands that decide which values of a choice matter: the mask of a `v_cndmask`, SCC for an
/// `s_cselect`, and both operands of a 64-bit scalar "and" or "or" that does not write EXEC.
using Choice = std::array<uint64_t, 2>;

/// A span that a wave runs.
struct Step {
  const CodeSpan* span = nullptr;
  uint64_t exec = 0;
  Choice choice{};
};

/// Room for a wave's steps. While there is some, a span that only computes is put there in place of
/// a call to `beginSpan`. Such a span has no memory instruction, wait, barrier or end.
struct Trail {
  Step* next = nullptr;
  Step* limit = nullptr;
};

/// For each offset, each lane touches the bytes at its address plus that offset.
struct LdsAccess {
  AccessKind kind = AccessKind::Read;
  /// Those that take part. Their addresses may be out of range.
  uint64_t lanes = 0;
  uint32_t bytesPerLane = 0;
  std::span<const uint32_t, 64> addresses;
  std::array<uint32_t, 2> offsets{};
  /// Two only for `ds_read2` and `ds_write2`. A `ds_wrxchg2` gives two accesses.
  uint32_t offsetCount = 1;
  /// Only for a write, what it stores at each offset: dword `d` of a lane is at `64 * d + lane`.
  std::array<const uint32_t*, 2> data{};
  /// The `sc0` and `sc1` bits of a `flat_` instruction, as bits 0 and 1.
  uint32_t scope = 0;
  /// It is a `ds_cmpst`, and the comparison of its first lane holds.
  bool swaps = false;
};

/// A vector memory instruction, so one that `vmcnt` counts.
struct MemoryAccess {
  AccessKind kind = AccessKind::Read;
  uint64_t lanes = 0;
  uint32_t bytesPerLane = 0;
  /// Flat addresses. The lanes of a `flat_` instruction that hit LDS also give an `LdsAccess`.
  std::span<const uint64_t, 64> addresses;
  /// The `sc0` and `sc1` bits, as bits 0 and 1.
  uint32_t scope = 0;
};

/// Each workgroup has its own, which is called by one thread at a time.
class WorkgroupObserver {
public:
  virtual ~WorkgroupObserver() = default;

  /// Asked once for each wave, before it runs. Null for none.
  virtual Trail* trailOf(uint32_t /*wave*/) { return nullptr; }
  /// Before its first vector instruction, at the latest. The span lasts as long as the module.
  virtual void beginSpan(uint32_t /*wave*/, const CodeSpan&, uint64_t /*exec*/, Choice) {}
  virtual void accessLds(Site, const LdsAccess&) {}
  /// Unless `everyInstruction` is set, only for what may synchronise: the lanes in global memory of
  /// an instruction that is atomic or has a scope bit.
  virtual void accessMemory(Site, const MemoryAccess&) {}
  /// Follows any `accessMemory` of the instruction. It writes from now until a wait retires it.
  virtual void loadToLds(Site, const LdsAccess&) {}
  /// `buffer_wbl2` or `buffer_inv`, which `vmcnt` counts too.
  virtual void controlCache(Site) {}
  virtual void arriveAtBarrier(Site) {}
  /// Every wave has arrived or ended.
  virtual void openBarrier() {}
  virtual void endWave(Site) {}
  /// Every few thousand instructions per wave, also when the workgroup only spins.
  virtual void pause() {}
  /// Not called if a fault stops the dispatch first.
  virtual void endWorkgroup() {}

  // Only if `Observation::everyInstruction` is set.

  virtual void beginInstruction(Site) {}
  /// The counts of an `s_waitcnt`; 63 and 15 wait for nothing.
  virtual void wait(Site, unsigned /*vmcnt*/, unsigned /*lgkmcnt*/) {}
};

struct WorkgroupInfo {
  std::array<uint32_t, 3> id{};
  /// In threads. Smaller than the block at the edge of a grid that the block does not divide.
  std::array<uint32_t, 3> size{};
  /// Static and dynamic.
  uint32_t ldsBytes = 0;
  /// The simulator does, and so may the observer.
  bool usesAvx512 = false;
};

struct Observation {
  /// Called from several threads at once. Leave it empty to run unobserved.
  std::function<std::unique_ptr<WorkgroupObserver>(const WorkgroupInfo&)> beginWorkgroup;
  /// Slow. The tests' oracle uses it, to follow a kernel without relying on spans.
  bool everyInstruction = false;
};

} // namespace ldsrace::sim
