#include "runtime/proof/program.h"

#include <algorithm>

namespace ldsrace::proof {

bool Program::isValid() const {
  using std::ranges::all_of;
  auto isRegister = [&](Register index) { return index < operations.size(); };
  auto isValidInput = [](const Input& input) {
    return input.source >= Input::Source::GroupSize ? input.index < 3 : input.bytes <= 8;
  };
  auto isValidOperation = [&](const Operation& operation) {
    bool hasAxis = operation.opcode == Opcode::ThreadId || operation.opcode == Opcode::GroupId;
    return all_of(operation.operands, isRegister) && operation.bits - 1 < 64 &&
           (!hasAxis || operation.constant < 3) &&
           (operation.opcode != Opcode::SignExtend || operation.constant - 1 < 64) &&
           (operation.opcode != Opcode::Input || operation.constant < inputs.size());
  };
  auto isValidEvent = [&](const Event& event) {
    return isRegister(event.pointer) && isRegister(event.bytes) &&
           (event.type != Event::Type::Progress || event.index < progress.size());
  };
  auto isValidEdge = [&](const Edge& edge) {
    return isRegister(edge.condition) && all_of(edge.phiValues, isRegister) &&
           (edge.target == Edge::nowhere ||
            (edge.target < blocks.size() &&
             edge.phiValues.size() == blocks[edge.target].phis.size()));
  };
  auto isValidBlock = [&](const Block& block) {
    return all_of(block.phis, isRegister) && all_of(block.operations, isRegister) &&
           all_of(block.events, isValidEvent) && all_of(block.edges, isValidEdge);
  };
  return (waveSize == 32 || waveSize == 64) && all_of(inputs, isValidInput) &&
         all_of(operations, isValidOperation) && all_of(blocks, isValidBlock) &&
         all_of(counters, isRegister) && (blocks.empty() || blocks[0].phis.empty());
}

} // namespace ldsrace::proof
