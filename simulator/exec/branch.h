// How a wave leaves a block.
#pragma once

#include "simulator/exec/translator.h"
#include "simulator/exec/wave.h"

namespace ldsrace::sim {

/// Picks the block that follows the one whose last micro-op is `op`.
using ChooseBlock = const Block& (*)(Wave & wave, const MicroOp& op);

template <ChooseBlock choose>
void runBranch(Wave& wave, const MicroOp* op) {
  const MicroOp* next = choose(wave, *op).entry.load(std::memory_order_acquire);
  wave.executed += op->ordinal;
  if (wave.executed >= wave.sliceEnd) [[unlikely]] {
    wave.resumeAt = next;
    return;
  }
  [[clang::musttail]] return next->run(wave, next);
}

template <ChooseBlock choose>
inline constexpr Handler branch = control<runBranch<choose>>;

/// Lets the wave be pre-empted in the middle of a block.
inline void yieldIfDue(Wave& wave, const MicroOp* op) {
  if (wave.executed + op->ordinal >= wave.sliceEnd) [[unlikely]] {
    wave.resumeAt = op + 1;
    return;
  }
  [[clang::musttail]] return op[1].run(wave, op + 1);
}

inline const Block& keptBlock(Wave&, const MicroOp& op) { return op.kept<Block>(); }

inline void emitJump(Translator& translator, u64 target) {
  const Block& block = translator.blockAt(target, translator.mode());
  translator.emit(branch<keptBlock>, {.immediate = reinterpret_cast<u64>(&block)});
  translator.endBlock();
}

} // namespace ldsrace::sim
