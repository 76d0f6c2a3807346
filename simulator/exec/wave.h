// The state of one wave, and what it shares with the others of its workgroup.
#pragma once

#include "simulator/exec/micro_op.h"
#include "simulator/exec/pending_loads.h"
#include "simulator/launch.h"

#include <memory>

namespace ldsrace::sim {

class CodeCache;
struct Block;

/// Flat addresses whose high dword is one of these lie in LDS or in the lane's own scratch memory.
/// No host address does.
inline constexpr u64 ldsAperture = u64{1} << 48;
inline constexpr u64 scratchAperture = u64{2} << 48;

/// Thrown by a handler to stop the dispatch.
struct WaveFault {
  Fault::Kind kind;
  u32 address;
  std::string cause;
};

/// Remembers the ranges that were used last, which saves taking the address space's lock.
class RangeCache {
public:
  /// Forgets what may have been freed since the last call.
  void refresh(const AddressSpace& space) {
    if (memory != &space || generation != space.generation())
      *this = RangeCache(space);
  }
  RangeCache() = default;

  /// Empty if the address is not mapped.
  AddressRange find(u64 address) {
    for (const AddressRange& range : ranges)
      if (address - range.begin < range.size)
        return range;
    return ranges[misses++ % ranges.size()] = memory->find(address).value_or(AddressRange{});
  }

private:
  explicit RangeCache(const AddressSpace& space) : memory(&space), generation(space.generation()) {}

  const AddressSpace* memory = nullptr;
  u64 generation = 0;
  unsigned misses = 0;
  std::array<AddressRange, 16> ranges;
};

struct WorkgroupContext {
  CodeCache* code = nullptr;
  const HostServices* host = nullptr;
  /// Null if nobody listens.
  WorkgroupObserver* observer = nullptr;
  WriteLog* writes = nullptr;
  RangeCache ranges;
  /// Where indirect jumps went lately, by the low bits of the address.
  std::array<Block*, 256> recentTargets{};
  /// Tells resident workgroups apart in HW_ID.
  u32 computeUnit = 0;
};

struct Wave {
  enum class State { Ready, Sleeping, AtBarrier, Ended };

  std::array<u32, scalar::count> scalars;
  /// Instructions up to the start of the current block.
  u64 executed = 0;
  /// The wave is pre-empted at its first branch or wait after this many instructions.
  u64 sliceEnd = 0;
  const MicroOp* resumeAt = nullptr;
  State state = State::Ready;
  u32 index = 0;
  u8* lds = nullptr;
  u32 ldsBytes = 0;
  /// Per lane. Dword `d` of a lane is in row `d`, as on the hardware.
  u32 scratchBytes = 0;
  Row* scratch = nullptr;
  WorkgroupContext* group = nullptr;
  /// Never null, but it may have no room.
  Trail* trail = nullptr;
  /// Made on first use with late loads.
  std::unique_ptr<PendingLoads> pending;
  /// What v0 started with last time, and for which size of workgroup and number of axes.
  std::pair<std::array<u32, 3>, u32> threadIdsFor;
  Row threadIds;
  std::array<Row, RowId::count> rowStorage;

  LDSRACE_INLINE Row* rows(RowId first) {
    return reinterpret_cast<Row*>(reinterpret_cast<char*>(rowStorage.data()) + first.byteOffset());
  }
  LDSRACE_INLINE Row& row(RowId id) { return *rows(id); }

  /// Of a register, or of a pair if `T` is that wide.
  template <class T>
  LDSRACE_INLINE T get(u16 id) const {
    return loadUnaligned<T>(&scalars[id]);
  }
  template <class T>
  LDSRACE_INLINE T get(const ScalarOperand& operand) const {
    return static_cast<T>(get<std::make_unsigned_t<T>>(operand.id) + operand.constant);
  }
  template <class T>
  LDSRACE_INLINE void set(u16 id, T value) {
    static_assert(sizeof(T) >= sizeof(u32));
    std::memcpy(&scalars[id], &value, sizeof(T));
  }

  LDSRACE_INLINE LaneMask exec() const { return get<u64>(scalar::exec); }
  LDSRACE_INLINE bool scc() const { return scalars[scalar::scc] != 0; }
  LDSRACE_INLINE void setScc(bool value) { scalars[scalar::scc] = value; }
};

} // namespace ldsrace::sim
