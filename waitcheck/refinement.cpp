// Each attempt unrolls the graph by the values of registers, and runs the dataflow on the copies.
// The first joins paths freely, and clears most code. The last starts from a graph that is split
// by phase, and keeps apart all that might help. No attempt loses a path that can run, but
// for the unusual runs that a search for LDS conflicts leaves to a later one.
#include "waitcheck/refinement.h"

#include "waitcheck/lds_pointers.h"
#include "waitcheck/mask_arithmetic.h"
#include "waitcheck/meetings.h"
#include "waitcheck/origins.h"
#include "waitcheck/overruns.h"
#include "waitcheck/phases.h"
#include "waitcheck/unroll.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

using Goal = SliceRequest::Goal;

constexpr size_t maxWorkspaceBytes = 32 << 20;
/// The last attempt can only remove findings, so it may be given up if the graph grows too much.
constexpr size_t maxGrowth = 3;
constexpr size_t blocksAlwaysAllowed = 1024;
constexpr BlockId longestIdleDetour = 32;

unsigned threadCountOf(const Workgroup& workgroup) {
  uint64_t threads =
      workgroup.shape ? Workgroup::threadsIn(*workgroup.shape) : workgroup.threadLimit;
  return std::clamp<uint64_t>(threads, 1, Workgroup::maxThreads);
}

class Refinement {
public:
  /// `known` holds the only consumers of registers that are to be looked at.
  Refinement(Workspaces& workspaces, const Graph& graph, const Routine& routine, Goal goal,
             const Hazards& known, bool ignoresWraps = false)
      : workspaces(workspaces), graph(graph), routine(routine), ignoresWraps(ignoresWraps),
        origins(graph, routine, maskArithmetic),
        slicing{.goal = goal, .wantsPredicates = goal != Goal::Addresses},
        isOpen(graph.blocks.size()), isGuess(graph.blocks.size()), isBusy(graph.blocks.size()) {
    // It does so if no lane is active. A compiler never uses that value.
    slicing.mayReadInactiveLane = [this](StepPlace place) {
      return !this->routine.isCompiled && !origins.hasWholeExec(place);
    };
    for (const Finding& finding : known.findings)
      suspects.push_back(finding.consumer);
    for (const Gap& gap : known.gaps)
      suspects.push_back(gap.address);
    std::ranges::sort(suspects);
    for (const Block& block : graph.blocks)
      for (uint64_t address : suspectsIn(block))
        slicing.wantsInertCalls |=
            graph.functions[block.function].isInert || isCallAt(block, address);
    for (const Block& block : graph.blocks)
      steps.push_back(stepsThatMatter(block));
    if (goal != Goal::Addresses)
      clearAllBut(known.culprits);
    else
      flatLdsAccesses = findFlatAccessesToLds(graph, routine);
    if (goal == Goal::Paths)
      return;
    threadCount = threadCountOf(routine.workgroup);
    if (!routine.workgroup.hasWholeWaves())
      maskArithmetic = findMaskArithmetic(graph);
  }

  Hazards run() {
    slices = sliceGraph(graph, slicing);
    Hazards hazards = *attempt(graph, SIZE_MAX);
    auto mayImprove = [&] { return !hazards.isClean() && !hazards.isCrowded; };
    if (mayImprove() && narrowWorkgroup())
      hazards = *attempt(graph, SIZE_MAX);
    if (mayImprove())
      sharpen(hazards);
    for (Finding& finding : hazards.findings)
      if (finding.doubt == Finding::Doubt::Address)
        finding.cause = origins.sourceOfAddress(finding.cause);
    return hazards;
  }

  /// As in Phased. The result may rest on the runs that were left out there.
  std::vector<uint64_t> ignoredWraps;

private:
  [[nodiscard]] llvm::ArrayRef<uint64_t> suspectsIn(const Block& block) const {
    if (block.steps.empty())
      return {};
    auto first = std::ranges::lower_bound(suspects, uint64_t{block.steps.front().address});
    auto end = std::ranges::lower_bound(suspects, block.steps.back().end());
    return llvm::ArrayRef(suspects).slice(first - suspects.begin(), end - first);
  }

  static bool isCallAt(const Block& block, uint64_t address) {
    return !block.calls.empty() && llvm::partition_point(block.steps, [&](const Step& step) {
                                     return step.address < address;
                                   })->has(isa::Calls);
  }

  /// Unrolling adds no path, so only a suspect can be the consumer of a register.
  llvm::MutableArrayRef<Step> stepsThatMatter(const Block& block) {
    llvm::ArrayRef<uint64_t> own = suspectsIn(block);
    const Callees* callees = block.calls.data();
    scratch.clear();
    for (const Step& step : block.steps) {
      if (step.has(isa::Calls) ? slicing.wants(graph, *callees++)
                               : step.has(isa::AccessesMemory | isa::Waits) || step.endsBlock() ||
                                     std::ranges::binary_search(own, uint64_t{step.address}))
        scratch.push_back(step);
    }
    isBusy[block.original] =
        llvm::any_of(scratch, [](const Step& step) { return !step.has(isa::EndsBlock); });
    return llvm::ArrayRef(scratch).copy(storage);
  }

  /// Unrolling makes no new producer either, so the dataflow need only count all other operations.
  void clearAllBut(llvm::ArrayRef<uint64_t> culprits) {
    for (llvm::MutableArrayRef<Step> own : steps) {
      const uint64_t* culprit =
          own.empty() ? nullptr : llvm::lower_bound(culprits, uint64_t{own.front().address});
      for (Step& step : own) {
        while (culprit != culprits.end() && *culprit < step.address)
          ++culprit;
        if (culprit == culprits.end() || *culprit != step.address)
          step.traits |= Step::isCleared;
      }
    }
  }

  /// Unless it is told, a compiler allows for far more threads than the kernel's arrays do.
  bool narrowWorkgroup() {
    if (routine.workgroup.shape || !routine.workgroup.isOfUsualSize)
      return false;
    unsigned fitting = workspaces.forThreads(threadCount)
                           .footprints.threadsThatFit(routine.workgroup.staticLdsBytes);
    // With no sign of a limit, as in dynamic LDS, only what two waves show is certain.
    if (fitting == Workgroup::maxThreads)
      fitting = 2 * Workgroup::waveSize;
    return std::exchange(threadCount, fitting) != fitting;
  }

  /// Whether a branch's two ways join again with nothing done that could bear on a hazard.
  [[nodiscard]] bool isIdle(BlockId branch) const {
    BlockId join = branch + 1;
    for (BlockId id = branch; id < join; ++id) {
      const Block& block = graph.blocks[id];
      if ((id != branch && (isBusy[id] || slices.of(graph, id).writesKey)) ||
          block.successors.empty() || *llvm::min_element(block.successors) <= id ||
          id - branch > longestIdleDetour)
        return false;
      join = std::max(join, *llvm::max_element(block.successors));
    }
    return true;
  }

  /// Also sets `isGuess`, and the tests that `slicing` must not share.
  PhaseRequest planPhases(const Hazards& hazards) {
    PhaseRequest request{.branches = std::vector(graph.blocks.size(), BranchUse::None),
                         .wantsFields = llvm::any_of(hazards.findings,
                                                     [](const Finding& finding) {
                                                       return finding.doubt ==
                                                              Finding::Doubt::Address;
                                                     }),
                         .ignoresWraps = ignoresWraps};
    llvm::BitVector isCrossed(graph.blocks.size());
    for (BlockId id : hazards.crossedBranches)
      isCrossed.set(id);
    for (auto [id, block] : llvm::enumerate(graph.blocks)) {
      if (!block.isConditional() || (slicing.wantsAddresses() && !isOpen[id]) || isIdle(id))
        continue;
      // Two waves make an LDS conflict, and one's own test says nothing of the other's.
      bool varies = slicing.wantsAddresses() && origins.variesByWave(id);
      if (varies)
        slicing.unsharedTests.insert(id);
      else if (block.testsScc())
        request.branches[id] = isCrossed[id] ? BranchUse::ToDecide : BranchUse::AsEvidence;
      isGuess[id] = slicing.wantsAddresses() && isCrossed[id] && !block.endsLoop() &&
                    (varies || !origins.isFreeChoice(id));
    }
    return request;
  }

  void sharpen(Hazards& hazards) {
    PhaseRequest request = planPhases(hazards);
    auto [phased, wraps] = splitByPhase(graph, request);
    bool gainsKeys = !slicing.decisiveBranches.empty() ||
                     (!slicing.wantsPredicates && hasRepeatedTest(graph, hazards.crossedBranches));
    if (!phased && isGuess.none() && !gainsKeys)
      return;
    clearAllBut(hazards.culprits);
    const Graph& best = phased ? *phased : graph;
    std::optional<Hazards> fewer;
    if (gainsKeys || (phased && request.wantsFields)) {
      SliceRequest keener = slicing;
      keener.wantsPredicates = true;
      GraphSlice modest =
          std::exchange(slices, sliceGraph(request.wantsFields ? best : graph, keener));
      fewer = attempt(best, blocksAlwaysAllowed + maxGrowth * best.blocks.size());
      slices = std::move(modest);
    }
    if (!fewer && (phased || isGuess.any()))
      fewer = attempt(best, SIZE_MAX);
    if (fewer)
      hazards = std::move(*fewer);
    if (phased)
      ignoredWraps = std::move(wraps);
  }

  std::optional<Hazards> attempt(const Graph& from, size_t blockLimit) {
    auto& [values, footprints] = workspaces.forThreads(threadCount);
    footprints.clear();
    bool hasAnySize =
        slicing.goal != Goal::Paths && !routine.workgroup.shape && !routine.workgroup.isOfUsualSize;
    std::optional<Unrolled> unrolled =
        unroll({from, routine, slicing, slices, steps, flatLdsAccesses, maskArithmetic, hasAnySize,
                blockLimit},
               values, footprints);
    if (!unrolled)
      return std::nullopt;
    slicing.decisiveBranches.insert(unrolled->blurredBranches.begin(),
                                    unrolled->blurredBranches.end());
    if (!slicing.wantsAddresses())
      return findHazards(unrolled->graph, routine, nullptr);

    for (Block& block : unrolled->graph.blocks)
      if (block.isConditional() && !block.wavesTaking) {
        isOpen.set(block.original);
        block.guesses = isGuess[block.original];
      }
    if (hasAnySize && routine.isCompiled)
      dropOverrunningWaves(unrolled->graph, graph, origins, footprints,
                           routine.workgroup.staticLdsBytes);
    pairBarriers(unrolled->graph, graph, origins);
    return findHazards(unrolled->graph, routine, &footprints);
  }

  Workspaces& workspaces;
  const Graph& graph;
  const Routine& routine;
  bool ignoresWraps;
  llvm::DenseSet<uint64_t> maskArithmetic; ///< Empty where every wave is whole.
  Origins origins;
  llvm::DenseSet<uint64_t> flatLdsAccesses;
  SliceRequest slicing;
  unsigned threadCount = Workgroup::waveSize;
  std::vector<uint64_t> suspects; ///< In order.
  Arena storage;
  std::vector<Step> scratch;

  GraphSlice slices;

  // By block.
  std::vector<llvm::MutableArrayRef<Step>> steps;
  llvm::BitVector isOpen;  ///< Its branch goes both ways for lack of knowledge.
  llvm::BitVector isGuess; ///< And one of those may be ruled out in a way that is not understood.
  llvm::BitVector isBusy;  ///< It accesses memory, waits or has a suspect.
};

/// Adds those of `more` whose producers are new, as doubtful. Each gets the last of `causes` before
/// its producer, or else the first.
void addInDoubt(Hazards& hazards, const Hazards& more, Finding::Doubt doubt,
                llvm::ArrayRef<uint64_t> causes) {
  // A consumer counts once for each counter, since a caller may leave out the doubts of one.
  auto consumerOf = [](const Finding& finding) {
    return 2 * finding.consumer + (finding.wait.lgkm == isa::WaitCounts::maxLgkm ? 0 : 1);
  };
  llvm::DenseSet<uint64_t> producers;
  llvm::DenseSet<uint64_t> consumers;
  for (const Finding& finding : hazards.findings) {
    producers.insert(finding.producer);
    consumers.insert(consumerOf(finding));
  }
  for (Finding finding : more.findings) {
    if (consumers.contains(consumerOf(finding)) || !producers.insert(finding.producer).second)
      continue;
    const uint64_t* after = llvm::upper_bound(causes, finding.producer);
    finding.doubt = doubt;
    finding.cause = after == causes.begin() ? *after : *std::prev(after);
    hazards.findings.push_back(finding);
  }
}

} // namespace

Workspaces::Workspace& Workspaces::forThreads(unsigned threadCount) {
  std::unique_ptr<Workspace>& workspace = workspaces[threadCount];
  if (!workspace)
    workspace = std::make_unique<Workspace>(threadCount);
  return *workspace;
}

void Workspaces::trim() {
  size_t bytesUsed = 0;
  for (const auto& workspace : llvm::make_second_range(workspaces))
    bytesUsed += workspace->values.bytesUsed() + workspace->footprints.bytesUsed();
  if (bytesUsed > maxWorkspaceBytes)
    workspaces.clear();
}

std::vector<Finding> findLdsConflicts(Workspaces& workspaces, const Graph& graph,
                                      const Routine& routine, bool failsAnyway) {
  std::vector<uint64_t> wraps;
  auto search = [&](const Routine& launched, bool ignoresWraps) {
    Refinement refinement(workspaces, graph, launched, Goal::Addresses, {}, ignoresWraps);
    Hazards found = refinement.run();
    wraps = std::move(refinement.ignoredWraps);
    return found;
  };
  Routine usual = routine;
  usual.workgroup.isOfUsualSize = true;
  Hazards hazards = search(usual, true);
  if (failsAnyway || llvm::any_of(hazards.findings, std::mem_fn(&Finding::isCertain)))
    return hazards.findings;
  if (!routine.workgroup.shape)
    addInDoubt(hazards, search(routine, true), Finding::Doubt::Launch, routine.entries.front());
  if (std::vector<uint64_t> causes = std::move(wraps); !causes.empty())
    addInDoubt(hazards, search(routine, false), Finding::Doubt::Wrap, causes);
  return hazards.findings;
}

Hazards keepFeasible(Workspaces& workspaces, const Graph& graph, const Routine& routine,
                     const Hazards& hazards) {
  return Refinement(workspaces, graph, routine, Goal::Paths, hazards).run();
}

void resolveIndices(Workspaces& workspaces, const Graph& graph, const Routine& routine,
                    Hazards& hazards) {
  Hazards resolved = Refinement(workspaces, graph, routine, Goal::Indices, hazards).run();
  std::ranges::sort(hazards.gaps);
  for (const Finding& finding : resolved.findings)
    if (std::ranges::binary_search(hazards.gaps, finding.consumer, {}, &Gap::address))
      hazards.findings.push_back(finding);
  hazards.gaps = std::move(resolved.gaps);
}

} // namespace ldsrace::waitcheck
