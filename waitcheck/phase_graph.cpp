// Phases are the states of an automaton that reads which way each branch goes. It is made
// deterministic, so that a block's copy stands for all the phases that one path may be in, and then
// minimal: only the distinctions that decide something stay.
#include "waitcheck/phase_graph.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

using StateId = uint32_t;
using PhaseSet = llvm::SmallVector<PhaseId, 4>; ///< In order.
constexpr StateId ruledOut = UINT32_MAX;

constexpr size_t maxStatesOfBlock = 256;
constexpr size_t maxPhaseGrowth = 8;
constexpr size_t phasesAlwaysAllowed = 256;

struct PhaseState {
  BlockId original = 0;
  PhaseSet members;
  llvm::SmallVector<StateId, 2> successors; ///< As in the original.
  Phase::Fields fields;
  StateId mergedInto = 0;
};

llvm::ArrayRef<Step> withFields(llvm::ArrayRef<Step> steps, const Phase::Fields& fields,
                                Arena& storage) {
  llvm::MutableArrayRef<Step> result = steps.copy(storage);
  for (auto [step, value] : fields) {
    auto* move = new (storage) isa::Instruction(*step->instruction);
    bool setsScc = move->formula.flag == isa::Formula::Flag::NonZero;
    move->formula = {.shape = isa::Formula::Shape::Plain,
                     .first = isa::Operator::First,
                     .flag = setsScc ? isa::Formula::Flag::NonZero : isa::Formula::Flag::Unknown};
    move->sources = {isa::Operand::ofConstant(value)};
    move->reads = {};
    result[step - steps.data()].instruction = move;
  }
  return result;
}

class PhaseAutomaton {
public:
  PhaseAutomaton(const Graph& graph, const std::deque<Phase>& phases)
      : graph(graph), phases(phases), statesOf(graph.blocks.size()), statesLedBy(phases.size()) {}

  StateId stateOf(const PhaseSet& members) {
    if (members.empty())
      return ruledOut;
    BlockId original = phases[members.front()].original;
    llvm::SmallVector<StateId, 2>& known = statesOf[original];
    for (StateId id : statesLedBy[members.front()])
      if (states[id].members == members)
        return id;
    statesLedBy[members.front()].push_back(states.size());
    known.push_back(states.size());
    states.push_back({.original = original, .members = members, .mergedInto = known.front()});
    return known.back();
  }

  /// Returns false if states multiply.
  bool explore() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (StateId id = 0; id < states.size(); ++id) {
      PhaseState& state = states[id];
      if (statesOf[state.original].size() > maxStatesOfBlock)
        return false;
      llvm::SmallVector<PhaseSet, 2> onward(graph.blocks[state.original].successors.size());
      state.fields = phases[state.members.front()].fields;
      for (PhaseId member : state.members) {
        for (auto [index, next] : phases[member].edges)
          onward[index].push_back(next);
        llvm::erase_if(state.fields, [&](const auto& field) {
          return !llvm::is_contained(phases[member].fields, field);
        });
      }
      for (PhaseSet& set : onward) {
        llvm::sort(set);
        set.erase(llvm::unique(set), set.end());
        state.successors.push_back(stateOf(set));
      }
    }
    return true;
  }

  /// Starts with one group for each block, and splits groups until their members agree.
  void mergeEquivalentStates() {
    auto leadAlike = [&](StateId a, StateId b) {
      return a == ruledOut || b == ruledOut ? a == b : states[a].mergedInto == states[b].mergedInto;
    };
    std::vector<StateId> leaders;
    llvm::SmallVector<StateId> distinct;
    for (bool changed = true; std::exchange(changed, false);)
      for (llvm::ArrayRef<StateId> group : llvm::reverse(statesOf)) {
        if (group.size() < 2)
          continue;
        leaders.clear();
        distinct.clear();
        for (StateId id : group) {
          const StateId* like = llvm::find_if(distinct, [&](StateId other) {
            return leadAlike(id, other) && states[id].fields == states[other].fields &&
                   std::ranges::equal(states[id].successors, states[other].successors, leadAlike);
          });
          leaders.push_back(like != distinct.end() ? *like : distinct.emplace_back(id));
        }
        for (auto [id, leader] : llvm::zip(group, leaders))
          changed |= std::exchange(states[id].mergedInto, leader) != leader;
      }
  }

  /// The entries in `result` are states until now. Returns whether it is worth having.
  bool build(Graph& result, llvm::ArrayRef<BranchUse> branches) const {
    std::vector<const PhaseState*> order;
    std::vector<BlockId> positionOf(states.size());
    for (llvm::ArrayRef<StateId> group : statesOf)
      for (StateId id : group)
        if (states[id].mergedInto == id) {
          positionOf[id] = order.size();
          order.push_back(&states[id]);
        }
    auto decides = [&](const PhaseState* state) {
      return !state->fields.empty() || (branches[state->original] == BranchUse::ToDecide &&
                                        llvm::is_contained(state->successors, ruledOut));
    };
    if (llvm::none_of(order, decides) ||
        order.size() > phasesAlwaysAllowed + maxPhaseGrowth * graph.blocks.size())
      return false;
    for (const PhaseState* state : order) {
      Block& block = result.blocks.emplace_back(graph.blocks[state->original]);
      block.successors.clear();
      for (StateId successor : state->successors)
        if (successor != ruledOut)
          block.successors.push_back(positionOf[states[successor].mergedInto]);
      if (!state->fields.empty())
        block.steps = withFields(block.steps, state->fields, result.storage);
    }
    for (Function& function : result.functions)
      for (BlockId& entry : function.entries)
        entry = positionOf[states[entry].mergedInto];
    return true;
  }

private:
  const Graph& graph;
  const std::deque<Phase>& phases;
  std::deque<PhaseState> states;
  std::vector<llvm::SmallVector<StateId, 2>> statesOf;    ///< By block.
  std::vector<llvm::SmallVector<StateId, 2>> statesLedBy; ///< By their first phase.
};

} // namespace

std::optional<Graph> buildPhaseGraph(const Graph& graph, const std::deque<Phase>& phases,
                                     std::vector<Function> functions,
                                     llvm::ArrayRef<BranchUse> branches) {
  PhaseAutomaton automaton(graph, phases);
  Graph result{.functions = std::move(functions)};
  for (Function& function : result.functions)
    for (BlockId& entry : function.entries)
      entry = automaton.stateOf({entry});
  if (!automaton.explore())
    return std::nullopt;
  automaton.mergeEquivalentStates();
  if (!automaton.build(result, branches))
    return std::nullopt;
  return result;
}

} // namespace ldsrace::waitcheck
