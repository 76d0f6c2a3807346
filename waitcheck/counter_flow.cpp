// The counter dataflow. The state at a block is the set of operations that may be outstanding,
// each with its least age. There are finitely many operations and ages, a join only adds
// operations or lowers ages, and a block is revisited only when its state changes: so the
// iteration ends on any graph. Each operation moves through a block independently of the others,
// so the result is exactly the union over all paths. An operation is reported at its first
// consumer on a path, and then dropped.
//
// A function is solved once for all its callers. Its entry is seeded with one probe for each queue
// and age; the probes that reach a return say what the function does to any caller's operation of
// that queue and age. The callers' real operations enter too, so that consumers in the function
// are found, but they do not leave through it.
#include "waitcheck/counter_flow.h"

#include "waitcheck/pending.h"
#include "waitcheck/worklist.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

namespace ldsrace::waitcheck {
namespace {

using isa::Control;
using isa::MemoryClass;
using LdsKind = isa::LdsAccess::Kind;

constexpr std::array allQueues{Queue::Vector, Queue::Ds, Queue::UnorderedVm, Queue::UnorderedLgkm};

/// In place of a footprint where they are not yet worked out.
constexpr FootprintId someFootprint = 1;

/// A probe's footprint holds the queue and the age that it entered with.
FootprintId probeFor(const Pending& operation) {
  return operation.exposedAt ? 1 : 2 + operation.age * queueCount + unsigned(operation.queue);
}

const PendingSet& allProbes() {
  static const Step callersBarrier;
  static const PendingSet probes = [] {
    PendingSet unordered{{.exposedAt = &callersBarrier}};
    for (Queue queue : allQueues)
      for (uint8_t age = 0; age < retirementAge(queue); ++age)
        unordered.push_back({.queue = queue, .age = age});
    for (Pending& probe : unordered)
      probe.footprint = probeFor(probe);
    PendingSet set;
    join(set, unordered);
    return set;
  }();
  return probes;
}

bool mayRace(LdsKind a, LdsKind b) {
  return a != b || (a != LdsKind::Read && a != LdsKind::Atomic);
}

class CounterFlow {
public:
  CounterFlow(const Graph& graph, const Routine& routine, const Footprints* footprints)
      : graph(graph), routine(routine), footprints(footprints), states(graph.blocks.size()),
        summaries(graph.functions.size()) {}

  Hazards run() && {
    for (auto [id, function] : llvm::enumerate(graph.functions))
      for (BlockId entry : function.entries)
        if (!function.isInert)
          flowInto(entry, id == 0 ? PendingSet() : allProbes());
    while (!worklist.empty())
      visit(worklist.take());
    for (const Finding& finding : llvm::make_second_range(findings))
      addMerged(finding);
    return std::move(hazards);
  }

private:
  struct Summary {
    /// At its returns: its own operations, and probes. Absent until a return is reached.
    std::optional<PendingSet> exit;
    std::set<BlockId> callers;
  };

  void flowInto(BlockId block, llvm::ArrayRef<Pending> set) {
    if (widen(states[block], set))
      worklist.add(block);
  }

  static bool widen(std::optional<PendingSet>& state, llvm::ArrayRef<Pending> set) {
    if (state)
      return join(*state, set);
    state = set.vec();
    return true;
  }

  void visit(BlockId id) {
    const Block& block = graph.blocks[id];
    board.load(*states[id]);
    const Callees* callees = block.calls.data();
    const FootprintId* footprint = block.footprints.data();
    for (const Step& step : block.steps) {
      const isa::Instruction& instruction = *step.instruction;
      if (board.mayConflict([&](const RegisterSet& pending) {
            return pending.overlaps(instruction.writes) || pending.overlaps(instruction.reads);
          }))
        checkRegisters(step);
      if (instruction.memory != MemoryClass::None)
        issue(step, instruction.lds.kind == LdsKind::None ? 0
                    : footprints                          ? *footprint++
                                                          : assumedFootprint());
      else if (instruction.control == Control::Wait)
        board.wait(instruction.wait);
      else if (instruction.control == Control::Barrier)
        board.passBarrier(step);
      else if (instruction.isCall() && !call(*callees++, id))
        return;
    }
    leave(block);
  }

  /// Once footprints are known to be needed, there is nothing more to learn without them.
  [[nodiscard]] FootprintId assumedFootprint() const {
    return hazards.needsFootprints ? 0 : someFootprint;
  }

  void leave(const Block& block) {
    board.store(scratch);
    for (BlockId successor : block.successors)
      flowInto(successor, scratch);
    if (!block.otherWavesResume.empty()) {
      std::erase_if(scratch, [](const Pending& operation) { return !operation.exposedAt; });
      for (BlockId other : block.otherWavesResume)
        flowInto(other, scratch);
    }
    if (block.exit == Block::Exit::Successors)
      return;
    if (block.exit == Block::Exit::ConventionalTailCall)
      scratch.clear();
    if (block.function == 0)
      return checkReturnToUnknownCaller(block.steps.back());
    std::erase_if(scratch, [](const Pending& operation) { return operation.isFromCaller; });
    Summary& summary = summaries[block.function];
    if (widen(summary.exit, scratch))
      for (BlockId caller : summary.callers)
        worklist.add(caller);
  }

  [[nodiscard]] std::optional<Queue> orderedQueueOf(const isa::Instruction& instruction) const {
    if (instruction.memory == MemoryClass::Ds)
      return Queue::Ds;
    if (instruction.memory == MemoryClass::Vector ||
        (instruction.memory == MemoryClass::Flat && routine.isThreadgroupSplit))
      return Queue::Vector;
    return std::nullopt;
  }

  void issue(const Step& step, FootprintId footprint) {
    const isa::Instruction& instruction = *step.instruction;
    if (footprint != 0)
      checkLds(step, footprint);
    std::optional<Queue> queue = orderedQueueOf(instruction);
    if (queue)
      board.advance(*queue);
    if (instruction.writes.empty() && footprint == 0)
      return;
    board.add({&step, nullptr, footprint, queue.value_or(Queue::UnorderedLgkm)});
    if (!queue && instruction.memory == MemoryClass::Flat && !instruction.writes.empty())
      board.add({&step, nullptr, 0, Queue::UnorderedVm});
  }

  void checkRegisters(const Step& step) {
    const isa::Instruction& instruction = *step.instruction;
    std::optional<Queue> ownQueue = orderedQueueOf(instruction);
    for (Queue queue : allQueues)
      board.dropIf(queue, [&](const Pending& load) {
        if (!load.producer || load.producer->instruction->writes.empty())
          return false;
        isa::RegisterRange destination = *load.producer->instruction->writes.begin();
        isa::RegisterRange used = instruction.reads.overlap(destination);
        // Loads of one queue write in order.
        isa::RegisterRange overwritten =
            queue == ownQueue ? isa::RegisterRange() : instruction.writes.overlap(destination);
        if (used.empty() && overwritten.empty())
          return false;
        if (instruction.isIndexed) {
          hazards.gaps.push_back({step.address, Gap::Kind::IndexedRegisters});
          return false;
        }
        report(load, step,
               {.kind = used.empty() ? Finding::Kind::Overwrite : Finding::Kind::Use,
                .registers = used.empty() ? overwritten : used});
        return true;
      });
  }

  void checkLds(const Step& step, FootprintId footprint) {
    LdsKind kind = step.instruction->lds.kind;
    auto conflicts = [&](const Pending& earlier, Finding::Kind findingKind, Waves waves) {
      if (!earlier.producer || earlier.footprint == 0 ||
          !mayRace(earlier.producer->instruction->lds.kind, kind))
        return false;
      if (!footprints) {
        hazards.needsFootprints = true;
        return false;
      }
      Overlap overlap = footprints->overlap(earlier.footprint, footprint, waves);
      if (overlap != Overlap::None)
        report(earlier, step, {.kind = findingKind, .isCertain = overlap == Overlap::Certain});
      return overlap != Overlap::None;
    };
    if (kind != LdsKind::AsyncLoad)
      board.dropIf(Queue::Vector, [&](const Pending& earlier) {
        return conflicts(earlier, Finding::Kind::LdsInFlight, Waves::Same);
      });
    board.dropExposedIf([&](const Pending& earlier) {
      return conflicts(earlier, Finding::Kind::Barrier, Waves::Different);
    });
  }

  void checkReturnToUnknownCaller(const Step& step) {
    for (const Pending& load : scratch)
      if (!load.exposedAt && !load.producer->instruction->writes.empty())
        report(load, step,
               {.kind = Finding::Kind::Return,
                .registers = *load.producer->instruction->writes.begin()});
  }

  /// Returns whether a return from the call has been found.
  bool call(Callees callees, BlockId caller) {
    auto isUnaffected = [&](FunctionId id) {
      const Function& callee = graph.functions[id];
      return callee.isInert && !board.mayConflict([&](const RegisterSet& pending) {
        return pending.overlaps(callee.touched);
      });
    };
    if (!callees.empty() && llvm::all_of(callees, isUnaffected))
      return true;
    board.store(scratch);
    PendingSet passedIn;
    for (Pending operation : scratch)
      if (operation.isFromCaller = true; operation.producer)
        passedIn.push_back(operation);
    PendingSet after;
    bool returns = callees.empty();
    for (FunctionId id : callees) {
      flowInto(graph.functions[id].entries.front(), passedIn);
      Summary& summary = summaries[id];
      summary.callers.insert(caller);
      if (graph.functions[id].isInert)
        join(after, scratch);
      else if (summary.exit)
        join(after, applySummary(*summary.exit, scratch));
      returns |= graph.functions[id].isInert || summary.exit;
    }
    board.load(after);
    return returns;
  }

  static PendingSet applySummary(const PendingSet& exit, const PendingSet& before) {
    PendingSet after;
    for (const Pending& survivor : exit) {
      if (survivor.producer) {
        after.push_back(survivor);
        continue;
      }
      for (Pending operation : before) {
        if (probeFor(operation) != survivor.footprint ||
            (survivor.exposedAt && operation.footprint == 0))
          continue;
        if (!operation.exposedAt) {
          operation.age = survivor.age;
          operation.exposedAt = survivor.exposedAt;
        }
        after.push_back(operation);
      }
    }
    return after;
  }

  /// Keeps, for each consumer and counter, the producer that needs the strongest wait.
  void report(const Pending& operation, const Step& consumer, Finding finding) {
    finding.wait = operation.requiredWait();
    finding.producer = operation.producer->address;
    finding.consumer = consumer.address;
    finding.barrier = operation.exposedAt ? operation.exposedAt->address : 0;
    auto [entry, isNew] = findings.try_emplace(
        {finding.consumer, finding.concernsLds() ? finding.kind : Finding::Kind::Use,
         usesVmcnt(operation.queue)},
        finding);
    auto rank = [](const Finding& each) {
      return std::tuple(!each.isCertain, each.wait.vm, each.wait.lgkm, each.producer, each.barrier);
    };
    if (!isNew && rank(finding) < rank(entry->second))
      entry->second = finding;
  }

  /// A FLAT load has a finding for each counter, and one wait fixes both.
  void addMerged(const Finding& finding) {
    std::vector<Finding>& list = hazards.findings;
    if (!list.empty() && list.back().consumer == finding.consumer &&
        list.back().producer == finding.producer && list.back().kind == finding.kind)
      list.back().wait.vm = finding.wait.vm;
    else
      list.push_back(finding);
  }

  const Graph& graph;
  const Routine& routine;
  const Footprints* footprints;
  std::vector<std::optional<PendingSet>> states; ///< By block. Absent until it is reached.
  std::vector<Summary> summaries;
  Worklist<> worklist;
  Scoreboard board;
  PendingSet scratch;
  std::map<std::tuple<uint64_t, Finding::Kind, bool>, Finding> findings;
  Hazards hazards;
};

} // namespace

Hazards findHazards(const Graph& graph, const Routine& routine, const Footprints* footprints) {
  return CounterFlow(graph, routine, footprints).run();
}

} // namespace ldsrace::waitcheck
