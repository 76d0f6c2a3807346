// Finds the decisions that only rounding made, and settles them alike in both programs.
#pragma once

#include "driver/diff/difference.h"
#include "runtime/fpsan/trace.h"

namespace ldsrace::diff {

struct Settlement {
  uint64_t changed = 0;
  /// Some of them cannot be told from others that happen to have the same ring elements.
  bool isAmbiguous = false;
};

/// The decisions have just been followed in a ring. Where the programs disagree, the side
/// `favoured` wins, and ties are broken in a direction that depends on it.
Settlement settleCloseCalls(const Both<std::span<fpsan::Decision>>& decisions, int favoured);

} // namespace ldsrace::diff
