// The control-flow graph of a routine and of all that it calls.
#pragma once

#include "waitcheck/code.h"
#include "waitcheck/register_set.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/Allocator.h>

namespace ldsrace::waitcheck {

using Arena = llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 1 << 16>;

using BlockId = uint32_t;
using FunctionId = uint32_t;
using FootprintId = uint32_t;

/// A range of LDS addresses.
struct Bounds {
  int32_t begin = 0;
  int32_t end = 0;

  [[nodiscard]] bool meets(Bounds other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

struct BlockRange {
  BlockId begin = 0;
  BlockId end = 0;

  [[nodiscard]] bool contains(BlockId id) const { return begin <= id && id < end; }
};

/// Before step number `index` of a block.
struct StepPlace {
  BlockId block;
  size_t index;
};

/// The functions that a call may reach. None stands for one that follows the calling convention.
using Callees = llvm::ArrayRef<FunctionId>;

/// Holds no VSKIP or register indexing: skipped instructions are left out, and indexed ones have
/// their real operands. A call does not end a block.
struct Block {
  enum class Exit : uint8_t { Successors, Return, ConventionalTailCall };

  llvm::ArrayRef<Step> steps;
  std::vector<Callees> calls; ///< One for each step that is a call.
  /// A conditional branch's target comes before the block that it falls through to.
  llvm::SmallVector<BlockId, 2> successors;
  Exit exit = Exit::Successors;
  FunctionId function = 0;

  /// In a graph of copies, the block of the plain graph. In the plain graph, itself.
  BlockId original = 0;

  // Only in the plain graph.
  /// The indices of the steps that write a scalar register or call, which few do.
  llvm::ArrayRef<uint32_t> scalarSteps;
  BlockRange loop;                 ///< The innermost that it is in.
  std::optional<uint8_t> loopExit; ///< The one of two successors that is outside that loop.

  // Only in an unrolled graph.
  struct Resumption {
    BlockId block;
    /// The address of the branch that parted them, if they may never meet here, or 0.
    uint64_t doubt;
  };
  llvm::ArrayRef<FootprintId> footprints; ///< One for each step that may touch LDS.
  WaveSet waves = 0;                      ///< Those that may come to it.
  std::optional<WaveSet> wavesTaking;     ///< Its branch, where that is known.
  /// A block that loops on itself may have the steps of several turns.
  unsigned turns = 1;
  /// Its branch goes both ways for lack of knowledge, though one may be ruled out.
  bool guesses = false;
  /// Where other waves go on from the barrier that ends this one.
  llvm::SmallVector<Resumption, 0> otherWavesResume;

  [[nodiscard]] bool isConditional() const {
    return successors.size() == 2 && !steps.empty() &&
           steps.back().instruction->control == isa::Control::ConditionalBranch;
  }
  [[nodiscard]] bool testsScc() const {
    return isConditional() && (steps.back().instruction->condition == isa::Condition::Scc0 ||
                               steps.back().instruction->condition == isa::Condition::Scc1);
  }
  [[nodiscard]] bool entersUnseenCode() const {
    return exit == Exit::ConventionalTailCall || llvm::any_of(calls, std::mem_fn(&Callees::empty));
  }
  [[nodiscard]] bool endsLoop() const { return loopExit.has_value(); }
  [[nodiscard]] bool endsInBarrier() const {
    return !steps.empty() && steps.back().has(isa::IsBarrier);
  }
};

/// Goes backwards through a block of the plain graph, from before step number `end`.
class BackwardSteps {
public:
  BackwardSteps(const Block& block, size_t end) : scalars(block.scalarSteps), current(end) {}

  /// Moves to the step before, or to the scalar step before. Returns false if there is none.
  bool retreat(bool wantsVectors) {
    if (wantsVectors)
      return current-- != 0;
    while (!scalars.empty() && scalars.back() >= current)
      scalars = scalars.drop_back();
    if (scalars.empty())
      return false;
    current = scalars.back();
    return true;
  }
  [[nodiscard]] size_t index() const { return current; }

private:
  llvm::ArrayRef<uint32_t> scalars;
  size_t current;
};

/// The sets cover its callees too.
struct Function {
  llvm::SmallVector<BlockId, 2> entries;
  RegisterSet touched;
  RegisterSet written;
  /// It returns, and has no memory operation, wait, barrier or call.
  bool isInert = false;
  bool hasBarrier = false; ///< Or it calls code that is not known, and may have.
};

struct Graph {
  /// Callees come before their callers as far as recursion allows, each in layout order.
  std::vector<Block> blocks;
  std::vector<Function> functions; ///< The routine itself is the first.
  Arena storage;
  bool isPlain = false; ///< As it was discovered, and not a graph of copies.

  /// By block.
  [[nodiscard]] std::vector<llvm::SmallVector<BlockId, 2>> findPredecessors() const;
  [[nodiscard]] RegisterSet writtenByCalls(const Block& block) const;
  /// By its steps or its calls. Vector registers may be among them.
  [[nodiscard]] RegisterSet scalarsWrittenBy(const Block& block) const;
};

} // namespace ldsrace::waitcheck
