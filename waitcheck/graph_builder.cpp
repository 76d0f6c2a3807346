// Discovers the graph while it propagates scalar constants, since each needs the other: a long
// branch's target is a value, and values flow along branches. A block is decoded when it is first
// reached, and split when a later branch lands inside it. Each visit to a block works out its
// edges afresh, so only the last one counts. Code that runs in two issue modes is two blocks.
#include "waitcheck/graph_builder.h"

#include "waitcheck/issue_mode.h"
#include "waitcheck/loops.h"
#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <memory_resource>

namespace ldsrace::waitcheck {
namespace {

using isa::Control;
using isa::RegisterRange;
using llvm::ArrayRef;

/// Where compiled code keeps its return address.
constexpr RegisterRange conventionalLink(30, 2);
/// Bounds the builder's own stack. A deeper call is a gap.
constexpr unsigned maxCallDepth = 256;

struct Place {
  uint64_t address = 0;
  IssueMode mode;

  auto operator<=>(const Place&) const = default;
};

/// What a visit to a block found.
struct Outcome {
  Block block;
  llvm::SmallVector<Place, 2> successors;
  llvm::SmallVector<Gap, 0> gaps;
  std::optional<Finding> neverRuns;
  bool reliesOnConvention = false;
};

struct Node {
  ArrayRef<Step> decoded;
  bool endsInNonsense = false;
  ScalarState entryValues;
  Outcome outcome;
  std::optional<BlockId> id;
};

class GraphBuilder {
public:
  GraphBuilder(Code& code, Result& result) : code(code), result(result) {}

  /// The function at `address`, built if this is the first call to it.
  std::optional<FunctionId> callee(uint64_t address, RegisterRange link);
  FunctionId build(ArrayRef<uint64_t> entries, RegisterRange link);

  Code& code;
  Result& result;
  Graph graph;
  AddressSets addressSets;
  std::vector<bool> mayReturn;
  std::vector<Step> scratch;

private:
  std::map<std::pair<uint64_t, unsigned>, FunctionId> functionAt;
  unsigned depth = 0;
};

class FunctionBuilder {
public:
  FunctionBuilder(GraphBuilder& whole, FunctionId id, RegisterRange link)
      : whole(whole), id(id), link(link) {}

  void build(ArrayRef<uint64_t> entries) {
    ScalarState values(whole.addressSets);
    if (!link.empty())
      values.write(link.first, {ScalarValue::Kind::ReturnAddress});
    for (uint64_t entry : entries)
      reach({entry}, values);
    while (!worklist.empty())
      visit(worklist.take());
    emit(entries);
  }

private:
  void reach(Place place, const ScalarState& values) {
    auto next = nodes.lower_bound(place);
    if (next != nodes.end() && next->first == place) {
      if (next->second.entryValues.join(values))
        worklist.add(place);
      return;
    }
    Node node{.entryValues = values};
    if (!takeTailOfEarlierBlock(place, next, node))
      decode(place.address, node);
    nodes.emplace_hint(next, place, std::move(node));
    worklist.add(place);
  }

  bool takeTailOfEarlierBlock(Place place, std::pmr::map<Place, Node>::iterator next, Node& tail) {
    if (next == nodes.begin() || std::prev(next)->first.mode != place.mode)
      return false;
    auto& [headPlace, head] = *std::prev(next);
    const Step* cut = llvm::partition_point(
        head.decoded, [&](const Step& step) { return step.address < place.address; });
    if (cut == head.decoded.end() || cut->address != place.address)
      return false;
    tail.decoded = {cut, head.decoded.end()};
    tail.endsInNonsense = std::exchange(head.endsInNonsense, false);
    head.decoded = {head.decoded.begin(), cut};
    worklist.add(headPlace);
    return true;
  }

  void decode(uint64_t address, Node& node) {
    auto next = nodes.lower_bound({address + 1});
    uint64_t limit = next == nodes.end() ? UINT64_MAX : next->first.address;
    std::vector<Step>& steps = whole.scratch;
    steps.clear();
    whole.code.decode(address, limit, steps);
    node.decoded = ArrayRef(steps).copy(whole.graph.storage);
    node.endsInNonsense =
        steps.empty() || (!steps.back().endsBlock() && steps.back().end() < limit);
  }

  void visit(Place place) {
    Node& node = nodes.at(place);
    Outcome outcome;
    ScalarState values = node.entryValues;
    ArrayRef<Step> steps = place.mode.apply(node.decoded, whole.graph.storage);
    outcome.block.steps = steps;
    if (runSteps(place, values, outcome))
      findSuccessors({place.address, place.mode.atEndOf(steps)}, node, values, outcome);
    outcome.block.scalarSteps = ArrayRef(scalarSteps).copy(whole.graph.storage);
    node.outcome = std::move(outcome);
    for (Place successor : node.outcome.successors)
      reach(successor, values);
  }

  /// Returns false, with the block cut short, at a call that never returns.
  bool runSteps(Place place, ScalarState& values, Outcome& outcome) {
    ArrayRef<Step>& steps = outcome.block.steps;
    scalarSteps.clear();
    for (const Step& step : steps) {
      const isa::Instruction& instruction = *step.instruction;
      if (step.has(isa::WritesScalar | isa::Calls))
        scalarSteps.push_back(&step - steps.data());
      if (values.execZeroSince() && instruction.isVector && !instruction.ignoresExec)
        noteNeverRuns(step, *values.execZeroSince(), outcome);
      if (step.has(isa::Calls)) {
        if (place.mode != IssueMode())
          outcome.gaps.push_back({step.address, Gap::Kind::UnsupportedControl});
        if (!call(step, values, outcome)) {
          steps = {steps.begin(), &step + 1};
          return false;
        }
      } else if (step.has(isa::WritesScalar) && !step.endsBlock()) {
        values.execute(step);
        if (place.mode == IssueMode() ? instruction.maySetIssueMode : instruction.writesIssueMode)
          outcome.gaps.push_back({step.address, Gap::Kind::UnsupportedControl});
      }
    }
    return true;
  }

  /// A store is the best witness, since it is what the user will miss.
  void noteNeverRuns(const Step& step, uint64_t execCleared, Outcome& outcome) {
    if (outcome.neverRuns && (witnessIsStore || !step.instruction->writesMemory))
      return;
    witnessIsStore = step.instruction->writesMemory;
    outcome.neverRuns = {
        .kind = Finding::Kind::NeverRuns, .producer = execCleared, .consumer = step.address};
  }

  /// Returns whether the call may return.
  bool call(const Step& step, ScalarState& values, Outcome& outcome) {
    const isa::Instruction& instruction = *step.instruction;
    uint64_t direct = step.end() + instruction.branchOffset;
    ArrayRef<uint64_t> addresses = instruction.control == Control::Call
                                       ? ArrayRef(direct)
                                       : values.addressesIn(instruction.sources[0].registers);
    if (!addresses.equals(lastCall.addresses) || instruction.destination != lastCall.link)
      lastCall = resolve({addresses.begin(), addresses.end()}, instruction.destination);
    if (lastCall.callees.empty())
      trustConvention(instruction.destination == conventionalLink, step, Gap::Kind::UnresolvedCall,
                      outcome);
    outcome.block.calls.push_back(lastCall.callees);
    values.forget(lastCall.written);
    return lastCall.returns;
  }

  struct Call {
    std::vector<uint64_t> addresses;
    RegisterRange link;
    Callees callees;
    RegisterSet written = RegisterSet::all();
    bool returns = true;
  };

  Call resolve(const std::vector<uint64_t>& addresses, RegisterRange calleeLink) {
    llvm::SmallVector<FunctionId> callees;
    Call call{addresses, calleeLink, {}, {}, false};
    call.written.add(calleeLink);
    for (uint64_t address : addresses) {
      std::optional<FunctionId> callee = whole.callee(address, calleeLink);
      if (!callee)
        return {addresses, calleeLink};
      callees.push_back(*callee);
      call.written |= whole.graph.functions[*callee].written;
      call.returns |= whole.mayReturn[*callee];
    }
    if (callees.empty())
      return {addresses, calleeLink};
    call.callees = ArrayRef(callees).copy(whole.graph.storage);
    return call;
  }

  void trustConvention(bool looksCompiled, const Step& step, Gap::Kind otherwise,
                       Outcome& outcome) {
    if (looksCompiled && whole.code.callsFollowConvention())
      outcome.reliesOnConvention = true;
    else
      outcome.gaps.push_back({step.address, otherwise});
  }

  void findSuccessors(Place place, const Node& node, ScalarState& values, Outcome& outcome) {
    if (node.endsInNonsense) {
      uint64_t end = node.decoded.empty() ? place.address : node.decoded.back().end();
      return outcome.gaps.push_back({end, Gap::Kind::NotAnInstruction});
    }
    const Step& last = node.decoded.back();
    const isa::Instruction& instruction = *last.instruction;
    Place target{last.end() + instruction.branchOffset, place.mode};
    switch (instruction.control) {
    case Control::End:
      return;
    case Control::Unsupported:
      return outcome.gaps.push_back({last.address, Gap::Kind::UnsupportedControl});
    case Control::IndirectJump:
      return jump(place, last, values, outcome);
    case Control::Branch:
      return outcome.successors.push_back(target);
    case Control::ConditionalBranch:
      if (std::optional<bool> isTaken = decide(instruction.condition, values))
        outcome.successors = {*isTaken ? target : Place{last.end(), place.mode}};
      else
        outcome.successors = {target, {last.end(), place.mode}};
      return;
    default:
      for (IssueMode mode : place.mode.after(instruction, values))
        outcome.successors.push_back({last.end(), mode});
      if (instruction.endsBlock())
        values.execute(last);
    }
  }

  /// Generators branch on the sign of a long branch's offset, and the wrong arm leads nowhere.
  static std::optional<bool> decide(isa::Condition condition, const ScalarState& values) {
    std::optional<uint32_t> scc = values.read(isa::reg::scc).constant();
    if (!scc || (condition != isa::Condition::Scc0 && condition != isa::Condition::Scc1))
      return std::nullopt;
    return (*scc != 0) == (condition == isa::Condition::Scc1);
  }

  void jump(Place place, const Step& step, const ScalarState& values, Outcome& outcome) {
    RegisterRange pair = step.instruction->sources[0].registers;
    for (uint64_t address : values.addressesIn(pair))
      outcome.successors.push_back({address, place.mode});
    if (!outcome.successors.empty())
      return;
    // A function that calls others restores its link register from wherever it saved it.
    ScalarValue::Kind kind = values.read(pair.first).kind;
    if (kind == ScalarValue::Kind::NearReturnAddress)
      return outcome.gaps.push_back({step.address, Gap::Kind::UnresolvedJump});
    if (kind == ScalarValue::Kind::ReturnAddress || (!link.empty() && pair == link)) {
      outcome.block.exit = Block::Exit::Return;
      if (place.mode != IssueMode())
        outcome.gaps.push_back({step.address, Gap::Kind::UnsupportedControl});
      return;
    }
    trustConvention(link == conventionalLink, step, Gap::Kind::UnresolvedJump, outcome);
    if (outcome.reliesOnConvention)
      outcome.block.exit = Block::Exit::ConventionalTailCall;
  }

  /// Adds the blocks that are still reachable to the graph.
  void emit(ArrayRef<uint64_t> entries) {
    std::vector<Place> stack(entries.size());
    llvm::transform(entries, stack.begin(), [](uint64_t entry) { return Place{entry}; });
    while (!stack.empty()) {
      Node& node = nodes.at(stack.back());
      stack.pop_back();
      if (!std::exchange(node.id, 0))
        llvm::append_range(stack, node.outcome.successors);
    }
    std::erase_if(nodes, [](const auto& entry) { return !entry.second.id; });
    BlockId next = whole.graph.blocks.size();
    if (id == 0)
      whole.graph.blocks.reserve(next + nodes.size());
    for (auto& [place, node] : nodes)
      node.id = next++;

    Function function{.isInert = id != 0};
    for (uint64_t entry : entries)
      function.entries.push_back(*nodes.at({entry}).id);
    bool returns = false;
    for (auto& [place, node] : nodes) {
      Block& block = whole.graph.blocks.emplace_back(std::move(node.outcome.block));
      block.function = id;
      block.original = *node.id;
      for (Place successor : node.outcome.successors)
        block.successors.push_back(*nodes.at(successor).id);
      returns |= block.exit != Block::Exit::Successors;
      if (id != 0)
        summarize(block, function);
      report(node.outcome, place.mode.skipsVectors ? ArrayRef<Step>() : block.steps);
    }
    function.isInert &= returns;
    whole.graph.functions[id] = std::move(function);
    whole.mayReturn[id] = returns;
  }

  void summarize(const Block& block, Function& function) const {
    for (const Step& step : block.steps) {
      const isa::Instruction& instruction = *step.instruction;
      function.touched.add(instruction.reads);
      function.written.add(instruction.writes);
      function.hasBarrier |= step.has(isa::IsBarrier);
      function.isInert &= !step.has(isa::AccessesMemory | isa::Calls | isa::Waits | isa::IsBarrier);
    }
    if (block.exit == Block::Exit::ConventionalTailCall)
      function.isInert = false;
    if (block.entersUnseenCode()) {
      function.written = RegisterSet::all();
      function.hasBarrier = true;
    }
    for (Callees callees : block.calls)
      for (FunctionId callee : callees) {
        function.touched |= whole.graph.functions[callee].touched;
        function.written |= whole.graph.functions[callee].written;
        function.hasBarrier |= whole.graph.functions[callee].hasBarrier;
      }
    function.touched |= function.written;
  }

  void report(const Outcome& outcome, ArrayRef<Step> steps) {
    Result& result = whole.result;
    llvm::append_range(result.gaps, outcome.gaps);
    result.reliesOnConvention |= outcome.reliesOnConvention;
    if (outcome.neverRuns && llvm::none_of(result.findings, [&](const Finding& earlier) {
          return earlier.producer == outcome.neverRuns->producer;
        }))
      result.findings.push_back(*outcome.neverRuns);
    result.instructionCount += steps.size();
    result.memoryOperationCount +=
        llvm::count_if(steps, [](const Step& step) { return step.has(isa::AccessesMemory); });
  }

  GraphBuilder& whole;
  FunctionId id;
  RegisterRange link; ///< Empty in a kernel.
  std::pmr::monotonic_buffer_resource nodeMemory{1 << 16};
  std::pmr::map<Place, Node> nodes{&nodeMemory};
  Worklist<Place> worklist;
  /// Tensile calls one set of functions hundreds of times in a row.
  Call lastCall;
  bool witnessIsStore = false;
  std::vector<uint32_t> scalarSteps; ///< Of the block that is being visited.
};

std::optional<FunctionId> GraphBuilder::callee(uint64_t address, RegisterRange link) {
  if (auto known = functionAt.find({address, link.first}); known != functionAt.end())
    return known->second;
  scratch.clear();
  code.decode(address, address + 1, scratch);
  if (scratch.empty() || link.empty() || depth == maxCallDepth)
    return std::nullopt;
  functionAt[{address, link.first}] = graph.functions.size();
  result.callees.push_back(address);
  return build(address, link);
}

FunctionId GraphBuilder::build(ArrayRef<uint64_t> entries, RegisterRange link) {
  // Until it is built, a recursive call must assume that the function does anything.
  FunctionId id = graph.functions.size();
  graph.functions.push_back(
      {.touched = RegisterSet::all(), .written = RegisterSet::all(), .hasBarrier = true});
  mayReturn.push_back(true);
  ++depth;
  FunctionBuilder(*this, id, link).build(entries);
  --depth;
  return id;
}

} // namespace

Graph buildGraph(Code& code, const Routine& routine, Result& result) {
  GraphBuilder builder(code, result);
  builder.build(routine.entries, routine.isKernel ? RegisterRange() : conventionalLink);
  builder.graph.isPlain = true;
  markLoops(builder.graph);
  return std::move(builder.graph);
}

} // namespace ldsrace::waitcheck
