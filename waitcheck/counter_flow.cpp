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

#include "waitcheck/events.h"
#include "waitcheck/worklist.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

namespace ldsrace::waitcheck {
namespace {

using isa::MemoryClass;
using LdsKind = isa::LdsAccess::Kind;

/// An LDS access that is outstanding at a barrier stays in every state up to the next one, so
/// thousands of them in a kernel of a million instructions would take minutes and fill memory.
/// Past these, each queue's accesses are widened to one that may touch any byte.
constexpr size_t maxLdsOperationsJoined = 1 << 30;
constexpr size_t maxLdsOperationsHeld = 1 << 25;
/// Past these, a register's outstanding loads are thinned to the one that needs the strongest wait.
constexpr size_t operationsAlwaysHeld = 1 << 20;
constexpr size_t operationsForEachBlock = 64;

bool mayRace(const isa::Instruction& a, const isa::Instruction& b) {
  if (a.lds.kind != LdsKind::Atomic || b.lds.kind != LdsKind::Atomic)
    return a.lds.kind != LdsKind::Read || b.lds.kind != LdsKind::Read;
  // What an atomic returns depends on the order, even if what it leaves does not.
  return a.lds.group != b.lds.group || a.lds.type != b.lds.type ||
         a.lds.group == isa::LdsAccess::Group::None || !a.destination.empty() ||
         !b.destination.empty();
}

bool startsAnOperand(isa::RegisterRange registers, const isa::Instruction& instruction) {
  auto starts = [&](isa::RegisterRange operand) { return registers.contains(operand.first); };
  return llvm::any_of(instruction.reads, starts) || llvm::any_of(instruction.writes, starts);
}

class CounterFlow {
public:
  CounterFlow(const Graph& graph, const Routine& routine, Footprints* footprints)
      : graph(graph), routine(routine), footprints(footprints), states(graph.blocks.size()),
        firstEvents(graph.blocks.size()), summaries(graph.functions.size()), events(footprints),
        board(events.all()) {}

  Hazards run() && {
    for (auto [id, function] : llvm::enumerate(graph.functions))
      for (BlockId entry : function.entries)
        if (!function.isInert)
          flowInto(entry, id == 0 ? PendingSet() : allProbes());
    while (!worklist.empty()) {
      if (!isThinning && holdsTooMuch())
        startThinning();
      visit(worklist.take());
      if (worklist.empty())
        exposeToOtherWaves();
    }
    // An overlap that is in doubt does not drop its operation, so only the first of each is kept
    // here.
    llvm::DenseSet<uint64_t> doubtful;
    for (const Finding& finding : llvm::make_second_range(findings))
      if (finding.isCertain() || doubtful.insert(finding.producer).second)
        addMerged(finding);
    if (!hazards.isClean())
      noteCulprits();
    return std::move(hazards);
  }

private:
  struct Summary {
    /// At its returns: its own operations, and probes. Absent until a return is reached.
    std::optional<PendingSet> exit;
    std::set<BlockId> callers;
  };

  void noteCulprits() {
    if (isThinning)
      events.blameAllOfKind();
    for (const Event& event : events.all())
      if (event.isCulprit)
        hazards.culprits.push_back(event.step->address);
    std::ranges::sort(hazards.culprits);
    auto holdsCulprit = [&](BlockId id) {
      return states[id] &&
             llvm::any_of(*states[id], [&](Pending each) { return events[each.event].isCulprit; });
    };
    for (const Block& block : graph.blocks)
      if (block.isConditional() && llvm::all_of(block.successors, holdsCulprit))
        hazards.crossedBranches.push_back(block.original);
  }

  void flowInto(BlockId block, const PendingSet& set) {
    std::optional<PendingSet>& state = states[block];
    size_t before = state ? state->size() : 0;
    if (widen(state, set))
      worklist.add(block);
    operationsJoined += state->size();
    operationsHeld += state->size() - before;
  }

  [[nodiscard]] bool holdsTooMuch() const {
    return footprints
               ? operationsJoined > maxLdsOperationsJoined || operationsHeld > maxLdsOperationsHeld
               : operationsHeld > operationsAlwaysHeld + operationsForEachBlock * states.size();
  }

  bool widen(std::optional<PendingSet>& state, const PendingSet& set) {
    if (!isThinning)
      return joinOrStart(state, set);
    std::optional<PendingSet> before = state;
    joinOrStart(state, set);
    state = footprints ? events.crowded(*state) : events.youngestOfEachKind(*state);
    return state != before;
  }

  static bool joinOrStart(std::optional<PendingSet>& state, const PendingSet& set) {
    if (state)
      return join(*state, set);
    state = set;
    return true;
  }

  void startThinning() {
    isThinning = true;
    hazards.isCrowded = footprints != nullptr;
    for (auto [id, state] : llvm::enumerate(states))
      if (state)
        flowInto(id, *std::exchange(state, std::nullopt));
  }

  void visit(BlockId id) {
    const Block& block = graph.blocks[id];
    if (firstEvents[id] == 0)
      firstEvents[id] = events.add(block);
    EventId event = firstEvents[id];
    const Callees* callees = block.calls.data();
    board.load(*states[id]);
    for (const Step& step : block.steps) {
      const isa::Instruction& instruction = *step.instruction;
      if (!footprints && board.recentDestinations().isTouchedBy(instruction) &&
          board.destinations().isTouchedBy(instruction))
        checkRegisters(step);
      if (step.has(isa::AccessesMemory))
        issue(event++);
      else if (step.has(isa::Waits))
        board.wait(instruction.wait);
      else if (step.has(isa::IsBarrier))
        passBarrier(event++);
      else if (step.has(isa::Calls) && !call(step, *callees++, id))
        return;
    }
    leave(block);
  }

  /// Without footprints there is no telling which waves come to the far side, or by what path.
  void passBarrier(EventId barrier) {
    board.passBarrier(barrier);
    if (!footprints)
      board.dropExposedIf([&](Pending operation) {
        hazards.needsFootprints |= !isProbe(operation);
        return true;
      });
    // The other waves may meet this barrier in a caller, or in another function.
    if (!routine.isKernel)
      board.dropExposedIf([&](Pending operation) {
        if (!isProbe(operation))
          leaveToUnseenCode(operation, *events[barrier].step);
        return false;
      });
  }

  void noteGuess(PendingSet& set, uint64_t branch, auto isAffected) {
    for (Pending& operation : set)
      if (!isProbe(operation) && !operation.passedGuess && isAffected(operation)) {
        operation.passedGuess = true;
        guesses.emplace(events.wholeOf(operation.event), branch);
      }
    normalize(set);
  }

  /// Of the first guesses on an operation's paths, the last before its consumer, if any is.
  [[nodiscard]] uint64_t guessBetween(EventId event, uint64_t consumer) const {
    auto after = guesses.lower_bound({event, consumer});
    return (after != guesses.begin() && std::prev(after)->first == event ? std::prev(after) : after)
        ->second;
  }

  void leave(const Block& block) {
    board.store(scratch);
    if (block.guesses)
      noteGuess(scratch, block.steps.back().address, [&](Pending operation) {
        // Past a barrier any wave may be the consumer, and some will have the lanes for either way.
        return operation.queue() == Queue::Vector && (operation.exposedAt == 0 || block.testsScc());
      });
    for (auto [index, successor] : llvm::enumerate(block.successors))
      if (footprints && block.wavesTaking && block.successors.size() == 2 && !hazards.isCrowded)
        flowInto(successor,
                 events.shareOf(index == 0 ? *block.wavesTaking : ~*block.wavesTaking, scratch));
      else
        flowInto(successor, scratch);
    if (!block.otherWavesResume.empty())
      exposures[&block].assign(
          llvm::find_if(scratch, [](Pending each) { return each.exposedAt != 0; }), scratch.end());
    if (block.exit == Block::Exit::Successors)
      return;
    if (block.exit == Block::Exit::ConventionalTailCall)
      enterUnseenFunction(block.steps.back());
    if (block.function == 0)
      return checkReturnToUnknownCaller(block.steps.back());
    std::erase_if(scratch, [](Pending operation) { return operation.isFromCaller; });
    Summary& summary = summaries[block.function];
    if (widen(summary.exit, scratch))
      for (BlockId caller : summary.callers)
        worklist.add(caller);
  }

  /// Barriers may have many partners, so this waits until all else has settled, and gives each
  /// block an operation only once, from the barrier at which it is youngest.
  void exposeToOtherWaves() {
    std::map<BlockId, std::vector<std::pair<const PendingSet*, bool>>> sources;
    for (const auto& [block, exposed] : exposures) {
      llvm::SmallDenseSet<uint64_t> doubts{0};
      for (auto [other, doubt] : block->otherWavesResume) {
        sources[other].emplace_back(&exposed, doubt != 0);
        if (doubts.insert(doubt).second)
          noteGuess(scratch = exposed, doubt, [](Pending) { return true; });
      }
    }
    for (const auto& [other, sets] : sources) {
      llvm::DenseMap<uint64_t, Pending> youngest;
      for (auto [exposed, isInDoubt] : sets)
        for (Pending operation : *exposed) {
          operation.passedGuess |= isInDoubt && !isProbe(operation);
          Pending key = operation;
          key.age = key.exposedAt = 0;
          if (Pending& known = youngest.try_emplace(key.word(), operation).first->second;
              operation.age < known.age)
            known = operation;
        }
      scratch.clear();
      llvm::append_range(scratch, llvm::make_second_range(youngest));
      normalize(scratch);
      flowInto(other, scratch);
    }
    exposures.clear();
  }

  [[nodiscard]] std::optional<Queue> orderedQueueOf(const isa::Instruction& instruction) const {
    if (instruction.memory == MemoryClass::Ds)
      return Queue::Ds;
    if (instruction.memory == MemoryClass::Vector ||
        (instruction.memory == MemoryClass::Flat && routine.isThreadgroupSplit))
      return Queue::Vector;
    return std::nullopt;
  }

  void issue(EventId id) {
    const Event& event = events[id];
    const isa::Instruction& instruction = *event.step->instruction;
    // Once footprints are known to be needed, there is nothing more to learn without them.
    bool touchesLds = event.footprint != 0 && !hazards.needsFootprints;
    if (touchesLds)
      checkLds(event);
    std::optional<Queue> queue = orderedQueueOf(instruction);
    if (queue)
      board.advance(*queue);
    if ((event.destination.empty() && !touchesLds) || event.step->has(Step::isCleared))
      return;
    auto enter = [&](Queue into) {
      board.add({.event = id, .queueNumber = static_cast<uint8_t>(into)});
    };
    enter(queue.value_or(Queue::UnorderedLgkm));
    if (!queue && instruction.memory == MemoryClass::Flat && !event.destination.empty())
      enter(Queue::UnorderedVm);
  }

  void checkRegisters(const Step& step) {
    const isa::Instruction& instruction = *step.instruction;
    std::optional<Queue> ownQueue = orderedQueueOf(instruction);
    for (Queue queue : allQueues)
      board.dropIf(queue, [&](Pending load) {
        isa::RegisterRange destination = events[load.event].destination;
        isa::RegisterRange used = instruction.reads.overlap(destination);
        // Loads of one queue write in order.
        isa::RegisterRange overwritten =
            queue == ownQueue ? isa::RegisterRange() : instruction.writes.overlap(destination);
        if (used.empty() && overwritten.empty())
          return false;
        if (instruction.isIndexed &&
            !(routine.isCompiled && startsAnOperand(destination, instruction))) {
          if (!routine.isCompiled) {
            hazards.gaps.push_back({step.address, Gap::Kind::IndexedRegisters});
            events[load.event].isCulprit = true;
          }
          return false;
        }
        report(load, step,
               {.kind = used.empty() ? Finding::Kind::Overwrite : Finding::Kind::Use,
                .registers = used.empty() ? overwritten : used});
        return true;
      });
  }

  void checkLds(const Event& access) {
    auto isNear = [&](Pending earlier) {
      return events[earlier.event].bounds.meets(access.bounds);
    };
    if (access.step->instruction->lds.kind != LdsKind::AsyncLoad)
      board.dropIf(Queue::Vector, [&](Pending earlier) {
        return isNear(earlier) && conflicts(earlier, access, Waves::Same);
      });
    board.dropExposedIf([&](Pending earlier) {
      return isNear(earlier) && conflicts(earlier, access, Waves::Different);
    });
  }

  /// Reports any conflict, and returns whether the bytes certainly overlap.
  bool conflicts(Pending operation, const Event& access, Waves waves) {
    const Event& earlier = events[operation.event];
    Finding finding{.kind =
                        waves == Waves::Same ? Finding::Kind::LdsInFlight : Finding::Kind::Barrier};
    if (events.isCrowd(operation)) {
      report(
          operation, *access.step,
          {.kind = finding.kind, .doubt = Finding::Doubt::Crowd, .cause = earlier.step->address});
      return false;
    }
    if (!mayRace(*earlier.step->instruction, *access.step->instruction))
      return false;
    if (!footprints) {
      hazards.needsFootprints = true;
      return false;
    }
    Overlap overlap = footprints->overlap(earlier.footprint, access.footprint, waves);
    if (overlap == Overlap::None)
      return false;
    if (overlap == Overlap::Possible) {
      finding.doubt = Finding::Doubt::Address;
      finding.cause = (footprints->isExact(access.footprint) ? earlier : access).step->address;
    } else if (operation.passedGuess) {
      finding.doubt = Finding::Doubt::Branch;
      finding.cause = guessBetween(events.wholeOf(operation.event), access.step->address);
    }
    report(operation, *access.step, finding);
    return overlap == Overlap::Certain;
  }

  void checkReturnToUnknownCaller(const Step& step) {
    for (Pending operation : scratch) {
      const Event& event = events[operation.event];
      if (operation.exposedAt == 0 && !event.destination.empty())
        report(operation, step, {.kind = Finding::Kind::Return, .registers = event.destination});
      else if (event.footprint != 0)
        leaveToUnseenCode(operation, step);
    }
  }

  /// It drains its own wave's counters, but may touch what another has left outstanding.
  void enterUnseenFunction(const Step& step) {
    for (Pending operation : std::exchange(scratch, {}))
      if (operation.exposedAt != 0 && !isProbe(operation))
        leaveToUnseenCode(operation, step);
  }

  void leaveToUnseenCode(Pending operation, const Step& step) {
    hazards.needsFootprints |= !footprints;
    if (footprints)
      report(operation, step,
             {.kind = operation.exposedAt != 0 ? Finding::Kind::Barrier : Finding::Kind::Return,
              .doubt = Finding::Doubt::Unseen,
              .cause = step.address});
  }

  /// Returns whether a return from the call has been found.
  bool call(const Step& step, Callees callees, BlockId caller) {
    auto isUnaffected = [&](FunctionId id) {
      const Function& callee = graph.functions[id];
      return callee.isInert && !(board.recentDestinations().overlaps(callee.touched) &&
                                 board.destinations().overlaps(callee.touched));
    };
    if (!callees.empty() && llvm::all_of(callees, isUnaffected))
      return true;
    board.store(scratch);
    if (callees.empty())
      enterUnseenFunction(step);
    PendingSet passedIn;
    for (Pending operation : scratch)
      if (operation.isFromCaller = true; !isProbe(operation))
        passedIn.push_back(operation);
    normalize(passedIn);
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

  [[nodiscard]] PendingSet applySummary(const PendingSet& exit, const PendingSet& before) const {
    PendingSet after;
    for (Pending survivor : exit) {
      if (!isProbe(survivor)) {
        after.push_back(survivor);
        continue;
      }
      for (Pending operation : before) {
        if (probeFor(operation) != survivor.event ||
            (survivor.exposedAt != 0 && events[operation.event].footprint == 0))
          continue;
        if (operation.exposedAt == 0) {
          operation.age = survivor.age;
          operation.exposedAt = survivor.exposedAt;
        }
        after.push_back(operation);
      }
    }
    normalize(after);
    return after;
  }

  /// Keeps, for each consumer and counter, the producer that needs the strongest wait.
  void report(Pending operation, const Step& consumer, Finding finding) {
    events[operation.event].isCulprit = true;
    finding.wait = operation.requiredWait();
    finding.producer = events[operation.event].step->address;
    finding.consumer = consumer.address;
    finding.barrier = operation.exposedAt != 0 ? events[operation.exposedAt].step->address : 0;
    auto [entry, isNew] =
        findings.try_emplace({finding.consumer, usesVmcnt(operation.queue())}, finding);
    // The wait that a barrier needs comes earlier, and so also serves the wave's own accesses.
    auto rank = [](const Finding& each) {
      return std::tuple(!each.isCertain(), each.kind != Finding::Kind::Barrier, each.wait.vm,
                        each.wait.lgkm, each.producer, each.barrier);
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
  Footprints* footprints;
  std::vector<std::optional<PendingSet>> states; ///< By block. Absent until it is reached.
  std::vector<EventId> firstEvents;              ///< By block. Zero until it is reached.
  std::vector<Summary> summaries;
  Events events;
  size_t operationsJoined = 0;
  size_t operationsHeld = 0;
  bool isThinning = false;
  ForwardWorklist worklist;
  Scoreboard board;
  PendingSet scratch;
  std::map<const Block*, PendingSet> exposures; ///< Those that other waves have yet to be given.
  std::map<std::pair<uint64_t, bool>, Finding> findings;
  std::set<std::pair<EventId, uint64_t>> guesses; ///< The branches that set passedGuess.
  Hazards hazards;
};

} // namespace

Hazards findHazards(const Graph& graph, const Routine& routine, Footprints* footprints) {
  return CounterFlow(graph, routine, footprints).run();
}

} // namespace ldsrace::waitcheck
