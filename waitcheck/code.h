// What a front end gives the analysis: instructions by address, and where execution starts.
#pragma once

#include "isa/instruction.h"

#include <llvm/Support/MathExtras.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace ldsrace::waitcheck {

/// An instruction in its place.
struct Step {
  /// Beside the traits of its instruction: a memory operation that is known to be in no hazard as
  /// the producer.
  static constexpr unsigned isCleared = 128;

  const isa::Instruction* instruction = nullptr;
  uint64_t address : 48 = 0;
  uint64_t length : 8 = 0;
  uint64_t traits : 8 = 0;

  [[nodiscard]] bool has(unsigned anyOfTraits) const { return (traits & anyOfTraits) != 0; }
  [[nodiscard]] uint64_t end() const { return address + length; }
  /// Barriers do too, so that waves on different paths can meet there.
  [[nodiscard]] bool endsBlock() const { return has(isa::EndsBlock | isa::IsBarrier); }
};

class Code {
public:
  virtual ~Code() = default;

  /// Appends the instructions from `address` on. Stops after one that ends a block, before one at
  /// or past `limit`, or before something that is not an instruction.
  virtual void decode(uint64_t address, uint64_t limit, std::vector<Step>& steps) = 0;

  /// Whether a function reached through a pointer is known to be compiled code, which drains the
  /// counters on entry and again before it returns.
  virtual bool callsFollowConvention() = 0;
};

/// One bit for each wave of a workgroup.
using WaveSet = uint16_t;

struct Workgroup {
  static constexpr unsigned waveSize = 64;
  static constexpr unsigned maxThreads = 1024;

  static uint64_t threadsIn(const std::array<uint32_t, 3>& shape) {
    return llvm::SaturatingMultiply<uint64_t>(uint64_t{shape[0]} * shape[1], shape[2]);
  }

  /// Absent where the shape is chosen at launch.
  std::optional<std::array<uint32_t, 3>> shape;
  unsigned threadLimit = maxThreads;
  /// How many of x, y and z the kernel is given.
  unsigned idCount = 1;
  uint32_t staticLdsBytes = 0;
  /// For one without a shape: it has whole waves, and no more than its static LDS has places for.
  bool isOfUsualSize = false;

  [[nodiscard]] bool hasWholeWaves() const {
    return shape ? threadsIn(*shape) % waveSize == 0 : isOfUsualSize;
  }
};

/// A kernel, or a function whose callers are not known.
struct Routine {
  /// A kernel that preloads its arguments has two.
  std::vector<uint64_t> entries;
  bool isKernel = true;
  /// A compiler keeps a register index within its array, and waits for the whole array.
  bool isCompiled = false;
  /// In threadgroup split mode FLAT instructions never reach LDS, and use vmcnt alone.
  bool isThreadgroupSplit = false;
  /// Then a load from one address may give each thread its own value.
  bool hasScratch = true;
  /// The scalar register that tells a workgroup's first wave from the others, if there is one.
  isa::RegisterRange waveInfo;
  Workgroup workgroup;

  /// A compiler cuts each mask from EXEC before it tests it. Other code may see, in a wave that is
  /// not full, the lanes that are not there.
  [[nodiscard]] bool mayTestAbsentLanes() const {
    return !isCompiled && !workgroup.hasWholeWaves();
  }
};

} // namespace ldsrace::waitcheck
