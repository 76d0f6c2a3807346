#include "waitcheck/graph.h"

namespace ldsrace::waitcheck {

std::vector<llvm::SmallVector<BlockId, 2>> Graph::findPredecessors() const {
  std::vector<llvm::SmallVector<BlockId, 2>> predecessors(blocks.size());
  for (BlockId id = 0; id < blocks.size(); ++id)
    for (BlockId successor : blocks[id].successors)
      predecessors[successor].push_back(id);
  return predecessors;
}

RegisterSet Graph::writtenByCalls(const Block& block) const {
  RegisterSet written;
  const FunctionId* previous = nullptr;
  for (Callees callees : block.calls) {
    if (callees.empty())
      return RegisterSet::all();
    if (std::exchange(previous, callees.data()) != callees.data())
      for (FunctionId callee : callees)
        written |= functions[callee].written;
  }
  return written;
}

RegisterSet Graph::scalarsWrittenBy(const Block& block) const {
  RegisterSet written = writtenByCalls(block);
  for (uint32_t index : block.scalarSteps)
    written.add(block.steps[index].instruction->writes);
  return written;
}

} // namespace ldsrace::waitcheck
