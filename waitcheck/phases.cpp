// Explores the routine with a PathFacts for each path, and makes a phase of a block for each one
// that reaches it. At a backward branch the facts are widened by those of the last time round in
// the same phase, so a loop closes after two turns through its phases. A block that has too many
// phases gets one that knows nothing, and so the search ends.
#include "waitcheck/phases.h"

#include "waitcheck/path_facts.h"
#include "waitcheck/phase_graph.h"
#include "waitcheck/remainders.h"
#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

#include <deque>
#include <set>

namespace ldsrace::waitcheck {
namespace {

constexpr PhaseId noParent = UINT32_MAX;
constexpr size_t maxPhases = 64;
/// A search that needs more is given up.
constexpr size_t phasesAlwaysSearched = 512;
constexpr size_t phasesForEachBlock = 8;
/// Until a loop's head has this many, turns that went different ways are kept apart.
constexpr size_t phasesBeforeMixingWays = 24;

struct ScalarStep {
  const Step* step;
  const isa::Instruction* meaning; ///< Its own instruction, or the remainder that it completes.
};

struct BlockNeeds {
  std::vector<ScalarStep> candidates;
  RegisterSet calleesWrite;
  Needs onEntry;
  bool isTest = false;           ///< Whether its branch is heeded.
  std::vector<ScalarStep> steps; ///< Those that matter, last first.
};

struct Arrival {
  PhaseId parent = noParent;
  PathFacts facts;
  /// A bit for each way taken at a branch that is to be decided, since the last backward one.
  uint64_t ways = 0;
  /// For an arrival by a backward branch, the ways up to there.
  uint64_t waysOfTurn = 0;
};

class PhaseSplitter {
public:
  PhaseSplitter(const Graph& graph, const PhaseRequest& request)
      : graph(graph), branches(request.branches), wantsFields(request.wantsFields),
        ignoresWraps(request.ignoresWraps), needs(graph.blocks.size()),
        phasesOf(graph.blocks.size()) {}

  Phased run() && {
    findNeeds();
    arrivals.reserve(2 * graph.blocks.size());
    std::vector<Function> functions = graph.functions;
    for (Function& function : functions)
      for (BlockId& entry : function.entries)
        entry = reach(entry, {});
    for (PhaseId id = 0; id < phases.size(); ++id) {
      if (phases.size() > phasesAlwaysSearched + phasesForEachBlock * graph.blocks.size())
        return {};
      visit(id);
    }
    return {buildPhaseGraph(graph, phases, std::move(functions), branches),
            {ignoredWraps.begin(), ignoredWraps.end()}};
  }

private:
  void findNeeds() {
    const auto predecessors = graph.findPredecessors();
    BackwardWorklist worklist;
    for (auto [id, block] : llvm::enumerate(graph.blocks)) {
      worklist.add(id);
      for (uint32_t index : block.scalarSteps)
        needs[id].candidates.push_back(
            {&block.steps[index], meaningOf(block.steps.take_front(index + 1))});
      needs[id].calleesWrite = graph.writtenByCalls(block);
    }
    while (!worklist.empty())
      if (BlockId id = worklist.take(); passBack(id))
        for (BlockId predecessor : predecessors[id])
          worklist.add(predecessor);
  }

  const isa::Instruction* meaningOf(llvm::ArrayRef<Step> steps) {
    if (steps.back().instruction->formula.first == isa::Operator::Subtract)
      if (std::optional<isa::Instruction> remainder = recognizeRemainder(steps))
        return &remainders.emplace_back(*remainder);
    return steps.back().instruction;
  }

  /// Whether the block's last write of SCC reads a needed register. If it has none, the comparison
  /// is in an earlier block, and is taken to.
  static bool testsWhatIsNeeded(const BlockNeeds& own, const Needs& after) {
    for (auto [step, meaning] : llvm::reverse(own.candidates))
      if (meaning->writes.overlaps({isa::reg::scc, 1}))
        return llvm::any_of(meaning->reads, [&](isa::RegisterRange range) {
          return range.first < after.moduli.size() && after.moduli[range.first] != 0;
        });
    return true;
  }

  /// Returns whether more is needed on entry.
  bool passBack(BlockId id) {
    const Block& block = graph.blocks[id];
    BlockNeeds& own = needs[id];
    Needs now;
    for (BlockId successor : block.successors)
      now |= needs[successor].onEntry;
    if (branches[id] == BranchUse::ToDecide ||
        (branches[id] == BranchUse::AsEvidence && testsWhatIsNeeded(own, now))) {
      now.moduli[isa::reg::scc] = 1;
      own.isTest = true;
    }
    own.steps.clear();
    for (ScalarStep each : llvm::reverse(own.candidates))
      if (now.passBack(*each.meaning, wantsFields) || each.step->has(isa::Calls))
        own.steps.push_back(each);
    Needs before = own.onEntry;
    return (own.onEntry |= now) != before;
  }

  PhaseId reach(BlockId original, Arrival arrival) {
    PathFacts& facts = arrival.facts;
    facts.keepOnly(needs[original].onEntry);
    if (arrival.parent != noParent && original <= phases[arrival.parent].original) {
      arrival.waysOfTurn = std::exchange(arrival.ways, 0);
      widen(original, arrival);
    }
    llvm::SmallVector<PhaseId, 2>& known = phasesOf[original];
    auto hasFacts = [&](PhaseId id) { return arrivals[id].facts == facts; };
    if (known.size() >= maxPhases && llvm::none_of(known, hasFacts))
      facts = {};
    if (const PhaseId* match = llvm::find_if(known, hasFacts); match != known.end())
      return *match;
    known.push_back(phases.size());
    phases.push_back({original});
    arrivals.push_back(std::move(arrival));
    return known.back();
  }

  /// What a turn has learnt from a test, such as that it is the last but one, matters to the next.
  void widen(BlockId head, Arrival& arrival) const {
    bool mixesWays = phasesOf[head].size() >= phasesBeforeMixingWays;
    for (PhaseId id = arrival.parent; id != noParent && phases[id].original >= head;
         id = arrivals[id].parent)
      if (const Arrival& earlier = arrivals[id];
          phases[id].original == head && earlier.facts.isInPhaseWith(arrival.facts) &&
          (mixesWays || earlier.waysOfTurn == arrival.waysOfTurn))
        return arrival.facts.widenBy(std::exchange(arrival.facts, earlier.facts));
  }

  void visit(PhaseId id) {
    Phase& phase = phases[id];
    const BlockNeeds& own = needs[phase.original];
    PathFacts facts = arrivals[id].facts;
    for (auto [step, meaning] : llvm::reverse(own.steps)) {
      facts.execute(*meaning);
      if (step->has(isa::Calls))
        own.calleesWrite.forEach([&](unsigned number) { facts.forget(number); });
      if (wantsFields && extractsField(*meaning))
        if (std::optional<uint32_t> value = facts.constantIn(meaning->destination.first))
          phase.fields.emplace_back(step, *value);
    }
    const Block& block = graph.blocks[phase.original];
    if (!own.isTest) {
      for (auto [index, successor] : llvm::enumerate(block.successors))
        phase.edges.emplace_back(index, reach(successor, {id, facts, arrivals[id].ways}));
      return;
    }
    bool isTakenIfSet = block.steps.back().instruction->condition == isa::Condition::Scc1;
    for (auto& [scc, hasWrapped, onward] : facts.outcomes()) {
      if (hasWrapped && ignoresWraps) {
        ignoredWraps.insert(block.steps.back().address);
        continue;
      }
      unsigned index = scc == isTakenIfSet ? 0 : 1;
      uint64_t ways = arrivals[id].ways;
      if (branches[phase.original] == BranchUse::ToDecide && !block.endsLoop())
        ways |= uint64_t{1} << (2 * phase.original + index) % 64;
      phase.edges.emplace_back(index,
                               reach(block.successors[index], {id, std::move(onward), ways}));
    }
  }

  const Graph& graph;
  llvm::ArrayRef<BranchUse> branches;
  bool wantsFields;
  bool ignoresWraps;
  std::set<uint64_t> ignoredWraps;
  std::vector<BlockNeeds> needs;
  std::deque<isa::Instruction> remainders;
  std::deque<Phase> phases;
  std::vector<Arrival> arrivals; ///< By phase.
  std::vector<llvm::SmallVector<PhaseId, 2>> phasesOf;
};

} // namespace

Phased splitByPhase(const Graph& graph, const PhaseRequest& request) {
  if (!request.wantsFields && !llvm::is_contained(request.branches, BranchUse::ToDecide))
    return {};
  return PhaseSplitter(graph, request).run();
}

} // namespace ldsrace::waitcheck
