// Makes the handler and the table entry of a vector instruction from a lambda that says what one
// lane does. The handler only reads rows and writes the active lanes; vector_operation.cpp
// surrounds it with micro-ops for everything else that an encoding can ask for.
#pragma once

#include "simulator/exec/wave.h"
#include "simulator/instructions/elements.h"

namespace ldsrace::sim {

struct LaneOperands {
  std::array<const Row*, 3> sources;
  const Row& flags;
  u64 immediate;
  Mode mode;
  size_t lane;

  template <class T>
  LDSRACE_INLINE T get(size_t index) const {
    if constexpr (std::is_same_v<T, Flag>)
      return {flags[lane] != 0};
    else if constexpr (std::is_same_v<T, LaneId>)
      return {static_cast<u32>(lane)};
    else if constexpr (std::is_same_v<T, Immediate>)
      return {immediate};
    else if constexpr (std::is_same_v<T, Mode>)
      return mode;
    else if constexpr (std::is_same_v<T, Split>)
      return {sources[index][0][lane], sources[index][1][lane]};
    else if constexpr (Element<T>::type.bits == 64)
      return Element<T>::load(sources[index][0][lane] | u64{sources[index][1][lane]} << 32);
    else
      return Element<T>::load(sources[index][0][lane]);
  }
};

template <class T>
LDSRACE_INLINE Split toRegisters(T value, Mode mode) {
  if constexpr (std::is_same_v<T, Split>) {
    return value;
  } else {
    const u64 bits = Element<T>::store(value, mode);
    return {static_cast<u32>(bits), static_cast<u32>(bits >> 32)};
  }
}

/// Reads a flag from the mask in `op.scalars[0]`. Writes any result to the active lanes, and
/// returns those of them that raise a flag.
template <class Function>
LDSRACE_INLINE LaneMask computeLanes(Wave& wave, const MicroOp& op) {
  using Traits = FunctionTraits<Function>;
  constexpr Signature signature = Traits::signature;
  constexpr bool isWide = signature.result.bits == 64;
  const LaneMask exec = wave.exec();
  const std::array<const Row*, 3> sources{wave.rows(op.sources[0]), wave.rows(op.sources[1]),
                                          wave.rows(op.sources[2])};
  const u64 immediate = op.immediate;
  const Mode mode = op.mode;
  Row* result = wave.rows(op.result);

  // Once the loop is vector code, these stay in registers.
  Row flagsIn;
  Row flagsOut;
  Row low;
  Row high;
  if constexpr (signature.readsFlag) {
    const auto mask = wave.get<u64>(op.scalars[0]);
    setLanes(flagsIn, allLanes,
             [&](unsigned chunk) { return Chunk(toTruth(chunkOf(mask, chunk))); });
  }
  forAllLanes([&](size_t lane) {
    const auto [value, flag] = Traits::call(LaneOperands{sources, flagsIn, immediate, mode, lane});
    const Split bits = toRegisters(value, mode);
    if constexpr (signature.hasResult)
      low[lane] = bits.low;
    if constexpr (isWide)
      high[lane] = bits.high;
    if constexpr (signature.writesFlag)
      flagsOut[lane] = flag ? ~0U : 0;
  });
  if constexpr (signature.hasResult)
    copyLanes(result[0], exec, low);
  if constexpr (isWide)
    copyLanes(result[1], exec, high);
  if constexpr (signature.writesFlag)
    return exec & lanesWhere([&](unsigned chunk) { return ChunkTruth(flagsOut.chunk(chunk)) < 0; });
  return 0;
}

/// Writes any flags to `op.scalarResult`. A comparison flips those in `op.immediate`.
template <class Function>
void applyToLanes(Wave& wave, const MicroOp& op) {
  constexpr Signature signature = FunctionTraits<Function>::signature;
  const LaneMask flags = computeLanes<Function>(wave, op);
  if constexpr (signature.writesFlag)
    wave.set(op.scalarResult, signature.hasResult ? flags : flags ^ (op.immediate & wave.exec()));
}

template <class Function, class IsUsual, class Usual>
void applyUsually(Wave& wave, const MicroOp& op) {
  if (computeLanes<IsUsual>(wave, op) == wave.exec()) [[likely]] {
    [[clang::always_inline]] applyToLanes<Usual>(wave, op);
  } else {
    [[clang::always_inline]] applyToLanes<Function>(wave, op);
  }
}

template <class Function>
constexpr Handler laneHandler(Function) {
  return vectorised<applyToLanes<Function>>;
}

struct VectorOperation {
  enum class Form : u8 {
    Plain,
    /// The destination is the third source: `v_fmac_f32`.
    Accumulating,
    /// The literal is the second source, or the third: `v_fmamk_f32`, `v_fmaak_f32`.
    LiteralSecond,
    LiteralThird,
    /// `v_cmpx`.
    WritingExec,
    /// The modifier fields hold the immediate: `v_bitop3_b32`.
    TruthTable
  };

  Handler handler;
  Signature signature;
  Form form = Form::Plain;
  /// What an integer operation runs instead if it has `clamp`.
  Handler saturating;
  u64 immediate = 0;

  [[nodiscard]] VectorOperation as(Form other) const {
    return {handler, signature, other, saturating, immediate};
  }
  template <class Function>
  [[nodiscard]] VectorOperation clampedBy(Function function) const {
    return {handler, signature, form, laneHandler(function), immediate};
  }

  /// Translates the VOP1, VOP2, VOPC and VOP3 encodings, with SDWA or DPP.
  void operator()(Translator& translator) const;
};

template <class Function>
VectorOperation lanewise(Function function) {
  return {laneHandler(function), FunctionTraits<Function>::signature};
}

/// For a function whose rare cases cost much. `usual` runs in its place if `isUsual` holds in all
/// active lanes, and must then give the same.
template <class Function, class IsUsual, class Usual>
VectorOperation lanewise(Function, IsUsual, Usual) {
  return {vectorised<applyUsually<Function, IsUsual, Usual>>, FunctionTraits<Function>::signature};
}

} // namespace ldsrace::sim
