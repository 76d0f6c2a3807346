// Runs the slice for the whole workgroup at once. A block gets a new copy for each new set of key
// values (those that addresses depend on) that reaches it; other values are joined in the copy.
// Two limits make this end: past the first, counters keep only their low bits, and past the second
// everything is joined into the last copy. Either makes addresses vaguer, and loses no path.
//
// A branch on the wave's number splits the set of waves. The sets unite again at a block that they
// reach with equal keys after equally many barriers.
#include "waitcheck/unroll.h"

#include "waitcheck/evaluate.h"
#include "waitcheck/issue_mode.h"
#include "waitcheck/kernel_inputs.h"
#include "waitcheck/thread_machine.h"
#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

using llvm::ArrayRef;
using CopyId = uint32_t;

constexpr size_t copiesBeforeWidening = 12;
/// A loop of known length may age a load all the way, by one operation in each turn.
constexpr size_t copiesOfKnownLoop = isa::WaitCounts::maxVm + 1;
constexpr size_t copiesAfterWidening = 36;
constexpr size_t maxFunctionCopies = 8;
/// Beyond one for each block. When they are used up, nothing that has a copy gets another.
constexpr size_t spareCopies = 1 << 16;
/// The turns of a loop of one block and of known length share a copy, up to these many steps in it
/// and in all.
constexpr size_t stepsInOneCopy = 1 << 14;
constexpr size_t stepsInAllTurns = 1 << 20;
/// A register with more values than this among a block's copies is taken for a counter.
constexpr size_t longestCycle = 6;
/// A counter keeps this many bits, from the lowest that changes.
constexpr unsigned counterBits = 2;

/// How some waves came to be somewhere.
struct History {
  WaveSet waves = 0;
  uint32_t barriers = 0;
  uint32_t openBranches = 0; ///< Those that went both ways for lack of knowledge.
};

struct Copy {
  BlockId original = 0;
  History history; ///< Of the first arrival, but for the waves.
  llvm::MutableArrayRef<ThreadValue> values;
  uint64_t keyDigest = 0;
  Block block;
};

struct LiveList {
  llvm::SmallVector<uint16_t, 32> registers; ///< The keys come first.
  size_t keyCount = 0;
};

class Unroller {
public:
  Unroller(const UnrollRequest& request, ThreadValues& values, Footprints& footprints)
      : request(request), graph(request.graph), values(values), footprints(footprints),
        machine(values, request.allowsForPartialWaves, request.routine.mayTestAbsentLanes()),
        inputs(machine, values), functionCopies(graph.functions.size()) {
    liveLists.reserve(request.slices.blocks.size());
    for (const BlockSlice& slice : request.slices.blocks)
      liveLists.push_back(listOf(slice.liveOnEntry));
  }

  std::optional<Unrolled> run() && {
    if (request.routine.isKernel && request.slicing.goal != SliceRequest::Goal::Paths)
      inputs.launch(graph, request.routine);
    addFunction(0, {values.allWaves()});
    while (!worklist.empty()) {
      if (copies.size() > request.blockLimit)
        return std::nullopt;
      visit(worklist.take().second);
    }
    return finish();
  }

private:
  static LiveList listOf(const LiveRegisters& live) {
    LiveList list;
    live.keys.forEach([&](unsigned number) { list.registers.push_back(number); });
    list.keyCount = list.registers.size();
    live.all.forEach([&](unsigned number) {
      if (!live.keys.contains(number))
        list.registers.push_back(number);
    });
    return list;
  }

  [[nodiscard]] const LiveList& liveIn(BlockId original) const {
    return liveLists[request.slices.indexOf(graph, original)];
  }

  FunctionId addFunction(FunctionId original, History history) {
    FunctionId id = result.functions.size();
    result.functions.push_back(graph.functions[original]);
    functionCopies[original].push_back(id);
    for (BlockId& entry : result.functions[id].entries)
      entry = reach(id, entry, history);
    return id;
  }

  [[nodiscard]] bool mayCopy(size_t existing, size_t limit) const {
    return existing == 0 || (existing < limit && copies.size() < graph.blocks.size() + spareCopies);
  }

  FunctionId enter(FunctionId original, History history) {
    const std::vector<FunctionId>& known = functionCopies[original];
    if (graph.functions[original].isInert && !known.empty())
      return known.front();
    if (graph.functions[original].isInert)
      return addFunction(original, {values.allWaves()});
    BlockId entry = graph.functions[original].entries.front();
    gather(entry);
    auto entryOf = [&](FunctionId id) { return result.functions[id].entries.front(); };
    auto match = llvm::find_if(known, [&](FunctionId id) {
      return hasArrivingKeys(copies[entryOf(id)]) &&
             copies[entryOf(id)].history.waves == history.waves;
    });
    if (match == known.end() && mayCopy(known.size(), maxFunctionCopies))
      return addFunction(original, history);
    FunctionId id = match == known.end() ? known.back() : *match;
    joinInto(entryOf(id), history);
    return id;
  }

  void gather(BlockId original) {
    const LiveList& live = liveIn(original);
    arriving.resize(live.registers.size());
    for (auto [value, number] : llvm::zip(arriving, live.registers))
      value = machine.read(number);
    arrivingDigest = digestOfKeys(arriving, original);
  }

  [[nodiscard]] uint64_t digestOfKeys(ArrayRef<ThreadValue> list, BlockId original) const {
    uint64_t digest = 0;
    for (const ThreadValue& key : list.take_front(liveIn(original).keyCount))
      digest = digest * 31 + key.base + (uint64_t{key.pattern} << 20) + key.doubt;
    return digest;
  }

  [[nodiscard]] bool hasArrivingKeys(const Copy& copy) const {
    size_t keyCount = liveIn(copy.original).keyCount;
    return copy.keyDigest == arrivingDigest &&
           copy.values.take_front(keyCount).equals(ArrayRef(arriving).take_front(keyCount));
  }

  /// The copy of a block that the machine's values belong to.
  CopyId reach(FunctionId function, BlockId original, History history) {
    gather(original);
    llvm::SmallVector<CopyId, 2>& known = copiesOf[{function, original}];
    auto fits = [&](CopyId id) {
      const History& earlier = copies[id].history;
      return hasArrivingKeys(copies[id]) &&
             ((history.waves & ~earlier.waves) == 0 || history.barriers == earlier.barriers);
    };
    const CopyId* match = llvm::find_if(known, fits);
    bool isKnownLoop =
        !known.empty() && copies[known.front()].history.openBranches == history.openBranches;
    size_t exactCopies = isKnownLoop ? copiesOfKnownLoop : copiesBeforeWidening;
    if (match == known.end() && known.size() >= exactCopies) {
      widenCounters(known);
      arrivingDigest = digestOfKeys(arriving, original);
      match = llvm::find_if(known, fits);
    }
    if (match != known.end() || !mayCopy(known.size(), exactCopies + copiesAfterWidening))
      return joinInto(match == known.end() ? known.back() : *match, history);
    known.push_back(copies.size());
    copies.push_back({original,
                      history,
                      ArrayRef(arriving).copy(valueStorage),
                      arrivingDigest,
                      {.function = function}});
    worklist.add({original, known.back()});
    return known.back();
  }

  void widenCounters(ArrayRef<CopyId> known) {
    for (size_t key = 0; key < liveIn(copies[known.front()].original).keyCount; ++key) {
      ThreadValue& value = arriving[key];
      if (value == copies[known.front()].values[key])
        continue;
      llvm::SmallVector<ThreadValue, longestCycle + 1> seen;
      uint32_t steps = 0;
      for (CopyId id : known) {
        ThreadValue earlier = copies[id].values[key];
        steps |= earlier.pattern == value.pattern ? earlier.base - value.base : 0;
        if (seen.size() <= longestCycle && !llvm::is_contained(seen, earlier))
          seen.push_back(earlier);
      }
      if (seen.size() <= longestCycle)
        continue;
      uint32_t doubt = steps == 0 ? ~0U : (~0U << std::countr_zero(steps)) << counterBits;
      value = values.apply(isa::Operator::Xor, value, {0, 0, doubt});
    }
  }

  CopyId joinInto(CopyId id, History history) {
    Copy& copy = copies[id];
    bool changed = (history.waves & ~copy.history.waves) != 0;
    copy.history.waves |= history.waves;
    for (auto [value, other] : llvm::zip(copy.values, arriving)) {
      if (value == other)
        continue;
      ThreadValue joined{.isBlurred = value.isExact() || value.isBlurred || other.isExact() ||
                                      other.isBlurred};
      changed |= std::exchange(value, joined) != joined;
    }
    if (changed) {
      copy.keyDigest = digestOfKeys(copy.values, copy.original);
      worklist.add({copy.original, id});
    }
    return id;
  }

  void visit(CopyId id) {
    Copy& copy = copies[id];
    const Block& original = graph.blocks[copy.original];
    for (auto [number, value] : llvm::zip(liveIn(copy.original).registers, copy.values))
      machine.write(number, value);
    Block block{.steps = request.steps[original.original],
                .exit = original.exit,
                .function = copy.block.function,
                .original = original.original,
                .waves = copy.history.waves};
    llvm::SmallVector<FootprintId, 128> touched;
    runSlice(id, block, touched);
    std::optional<WaveSet> taking = decide(copy.original);
    for (; taking && goesRoundAgain(copy, *taking, block.turns); ++block.turns) {
      runSlice(id, block, touched);
      taking = decide(copy.original);
    }
    if (block.turns > 1) {
      std::vector<Step> all;
      for (unsigned turn = 0; turn < block.turns; ++turn)
        llvm::append_range(all, block.steps);
      block.steps = ArrayRef(all).copy(result.storage);
    }
    block.footprints = ArrayRef(touched).copy(result.storage);
    branch(copy.original, taking, copy.history, block);
    copy.block = std::move(block);
  }

  bool goesRoundAgain(const Copy& copy, WaveSet taking, unsigned turns) {
    const Block& original = graph.blocks[copy.original];
    if (original.successors.front() != copy.original || (copy.history.waves & ~taking) != 0 ||
        !original.calls.empty() || !request.slicing.wantsAddresses() ||
        endlessLoops.contains(copy.original))
      return false;
    stepsInTurns += original.steps.size();
    if (turns * original.steps.size() <= stepsInOneCopy && stepsInTurns <= stepsInAllTurns)
      return true;
    endlessLoops.insert(copy.original);
    return false;
  }

  void runSlice(CopyId id, Block& block, llvm::SmallVectorImpl<FootprintId>& touched) {
    const Copy& copy = copies[id];
    std::vector<Step> resolved;
    for (auto [step, keepsInactiveLanes, callIndex] :
         request.slices.of(graph, copy.original).steps) {
      const isa::Instruction& instruction = *step->instruction;
      if (step->has(isa::TouchesLds) && request.slicing.wantsAddresses())
        touched.push_back(footprintOf(*step, copy.history.waves));
      if (instruction.isIndexed && request.slicing.goal == SliceRequest::Goal::Indices)
        resolveIndex(*step, copy.history.waves, resolved);
      if (step->has(isa::Calls)) {
        forgetPredicatesOf(copy.original);
        call(graph.blocks[copy.original].calls[callIndex], copy.history, block);
      }
      machine.execute(instruction, keepsInactiveLanes);
      if (request.allowsForPartialWaves && request.maskArithmetic.contains(step->address))
        forgetWrites(machine, instruction);
      if (id == 0)
        inputs.nameResultOf(*step);
    }
    if (!resolved.empty())
      block.steps = withReplacements(block.steps, resolved);
  }

  FootprintId footprintOf(const Step& step, WaveSet waves) {
    const isa::LdsAccess& access = step.instruction->lds;
    unsigned highHalf = access.address.first + 1;
    bool isInDoubt =
        access.base == isa::LdsAccess::Base::FlatPointer && !machine.isInApertureOrNull(highHalf);
    if (isInDoubt &&
        (machine.read(highHalf).isConstant() || !request.flatLdsAccesses.contains(step.address)))
      return 0;
    ThreadValue address = machine.read(access.address.first);
    if (uint32_t used = access.kind == isa::LdsAccess::Kind::AsyncLoad ? 0x3ffff : 0xffff;
        access.base == isa::LdsAccess::Base::M0 && address.input == 0 && address.doubt <= used &&
        values.bitsSetAnywhere(address) > used)
      address = values.apply(isa::Operator::And, address, ThreadValue::constant(used));
    return footprints.add(access, address, machine.activity(), waves, isInDoubt);
  }

  /// Appends `step` once for each index that it may have, if that is known.
  void resolveIndex(Step step, WaveSet waves, std::vector<Step>& resolved) {
    const isa::Instruction& instruction = *step.instruction;
    ThreadValue index = machine.read(isa::reg::m0);
    if (instruction.isVector)
      index = values.apply(isa::Operator::And, index, ThreadValue::constant(IssueMode::maxIndex));
    llvm::SmallVector<uint32_t> bases = values.basesIn(index, waves);
    if (instruction.mayIndexAny || index.input != 0 || index.doubt >= IssueMode::maxIndex ||
        *llvm::max_element(bases) > IssueMode::maxIndex)
      return;
    for (uint32_t least : bases) {
      step.instruction = new (result.storage) auto(withIndexIn(instruction, least, index.doubt));
      resolved.push_back(step);
    }
  }

  /// Both are in order of address.
  ArrayRef<Step> withReplacements(ArrayRef<Step> steps, ArrayRef<Step> replacements) {
    std::vector<Step> all;
    for (const Step& step : steps) {
      replacements =
          replacements.drop_while([&](Step each) { return each.address < step.address; });
      ArrayRef<Step> own =
          replacements.take_while([&](Step each) { return each.address == step.address; });
      llvm::append_range(all, own.empty() ? ArrayRef(step) : own);
    }
    return ArrayRef(all).copy(result.storage);
  }

  /// Those whose operands the block writes.
  void forgetPredicatesOf(BlockId id) {
    request.slices.of(graph, id).predicates.killed.forEach(
        [&](unsigned number) { machine.write(number, {}); });
  }

  void call(Callees originals, History history, Block& block) {
    llvm::SmallVector<FunctionId, 8> callees;
    RegisterSet written = originals.empty() ? RegisterSet::all() : RegisterSet();
    bool isWanted = request.slicing.wants(graph, originals);
    for (FunctionId original : originals) {
      written |= graph.functions[original].written;
      if (isWanted)
        callees.push_back(enter(original, history));
    }
    written.forEach([&](unsigned number) { machine.write(number, {}); });
    if (isWanted)
      block.calls.push_back(ArrayRef(callees).copy(result.storage));
  }

  /// The waves that take the block's branch, if that is known.
  std::optional<WaveSet> decide(BlockId id) {
    const Block& block = graph.blocks[id];
    const BlockPredicates& predicates = request.slices.of(graph, id).predicates;
    forgetPredicatesOf(id);
    if (!block.isConditional() || graph.functions[block.function].isInert)
      return std::nullopt;
    const isa::Instruction& branch = *block.steps.back().instruction;
    if (std::optional<WaveSet> taking = machine.wavesTaking(branch.condition))
      return taking;
    if (ThreadValue truth = machine.read(predicates.tested);
        predicates.tested != 0 && truth.isConstant())
      return (truth.base != 0) == predicates.isTakenIfTrue ? values.allWaves() : 0;
    if (machine.readsBlurred(branch))
      blurredBranches.insert(block.original);
    return std::nullopt;
  }

  void branch(BlockId id, std::optional<WaveSet> taking, History history, Block& block) {
    const Block& original = graph.blocks[id];
    const BlockPredicates& predicates = request.slices.of(graph, id).predicates;
    history.barriers += original.endsInBarrier() ? 1 : 0;
    history.openBranches += !taking && original.successors.size() > 1 ? 1 : 0;
    block.wavesTaking = taking;
    for (auto [index, successor] : llvm::enumerate(original.successors)) {
      History onward = history;
      if (taking)
        onward.waves &= index == 0 ? *taking : ~*taking;
      if (!taking && predicates.tested != 0 && original.isConditional())
        machine.write(predicates.tested,
                      ThreadValue::constant((index == 0) == predicates.isTakenIfTrue));
      if (onward.waves != 0)
        block.successors.push_back(reach(block.function, successor, onward));
    }
  }

  /// A copy that was visited again may no longer lead to the copies that it first led to.
  [[nodiscard]] std::vector<bool> findReachable() const {
    std::vector<bool> isReachable(copies.size());
    std::vector<CopyId> stack;
    for (const Function& function : result.functions)
      llvm::append_range(stack, function.entries);
    while (!stack.empty()) {
      CopyId id = stack.back();
      stack.pop_back();
      if (!isReachable[id])
        llvm::append_range(stack, copies[id].block.successors);
      isReachable[id] = true;
    }
    return isReachable;
  }

  Unrolled finish() {
    std::vector<CopyId> order;
    for (auto [id, isReachable] : llvm::enumerate(findReachable()))
      if (isReachable)
        order.push_back(id);
    std::ranges::sort(order, {}, [&](CopyId id) { return std::pair(copies[id].original, id); });
    std::vector<BlockId> positionOf(copies.size());
    for (auto [position, id] : llvm::enumerate(order))
      positionOf[id] = position;
    auto renumber = [&](auto& ids) {
      for (uint32_t& id : ids)
        id = positionOf[id];
    };
    result.blocks.reserve(order.size());
    for (CopyId id : order)
      renumber(result.blocks.emplace_back(std::move(copies[id].block)).successors);
    for (Function& function : result.functions)
      renumber(function.entries);
    return {std::move(result), std::move(blurredBranches)};
  }

  const UnrollRequest& request;
  const Graph& graph;
  ThreadValues& values;
  Footprints& footprints;
  ThreadMachine machine;
  KernelInputs inputs;
  std::vector<LiveList> liveLists;
  std::deque<Copy> copies;
  llvm::DenseMap<std::pair<FunctionId, BlockId>, llvm::SmallVector<CopyId, 2>> copiesOf;
  std::vector<std::vector<FunctionId>> functionCopies;
  Worklist<std::pair<BlockId, CopyId>> worklist;
  std::vector<ThreadValue> arriving; ///< The values of a LiveList, on their way to a copy.
  uint64_t arrivingDigest = 0;
  Arena valueStorage;
  llvm::DenseSet<BlockId> blurredBranches;
  llvm::DenseSet<BlockId> endlessLoops; ///< Too long for their turns to share a copy.
  size_t stepsInTurns = 0;
  Graph result;
};

} // namespace

std::optional<Unrolled> unroll(const UnrollRequest& request, ThreadValues& values,
                               Footprints& footprints) {
  return Unroller(request, values, footprints).run();
}

} // namespace ldsrace::waitcheck
