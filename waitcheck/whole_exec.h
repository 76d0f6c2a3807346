// Where EXEC is whole again, with every lane that the kernel started with, after code has masked
// lanes off by their data. There it is the same in all waves, though it was computed from that
// data.
#pragma once

#include "waitcheck/graph.h"

namespace ldsrace::waitcheck {

class WholeExec {
public:
  WholeExec(const Graph& graph, const Routine& routine);

  [[nodiscard]] bool holdsAt(StepPlace place) const;

private:
  /// By block: whether it holds, from some indices on. The first is 0 if the block is reached.
  std::vector<llvm::SmallVector<std::pair<uint32_t, bool>, 1>> changes;
};

} // namespace ldsrace::waitcheck
