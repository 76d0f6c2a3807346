// Integer functions that several groups of vector instructions use.
#pragma once

#include "simulator/instructions/elements.h"

namespace ldsrace::sim {

template <std::integral T>
LDSRACE_INLINE T addSaturating(T a, T b) {
  return saturate<T>(std::conditional_t<sizeof(T) < 4, i32, i64>{a} + b);
}

template <std::integral T>
LDSRACE_INLINE T subtractSaturating(T a, T b) {
  return saturate<T>(std::conditional_t<sizeof(T) < 4, i32, i64>{a} - b);
}

/// The shift register of `v_prng_b32`.
LDSRACE_INLINE u32 nextRandom(u32 state) { return state << 1 ^ (state >> 31 ? 197 : 0); }

} // namespace ldsrace::sim
