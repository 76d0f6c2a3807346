// The counter dataflow first runs on the plain graph, where it takes every path for possible and
// knows no LDS address. That clears most compiled code. What it cannot clear is unrolled by the
// values of its registers, and the dataflow runs again on that. Registers and LDS are refined
// apart: addresses need the shape of the workgroup, and a register hazard must not depend on it.
#include "waitcheck/checker.h"

#include "waitcheck/counter_flow.h"
#include "waitcheck/graph_builder.h"
#include "waitcheck/unroll.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

constexpr size_t maxWorkspaceBytes = 32 << 20;
/// The last attempt can only remove findings, so it may be given up if the graph grows too much.
constexpr size_t maxGrowth = 3;
constexpr size_t blocksAlwaysAllowed = 1024;

unsigned threadCountOf(const Workgroup& workgroup) {
  uint64_t threads = workgroup.threadLimit;
  if (workgroup.shape)
    threads = uint64_t{(*workgroup.shape)[0]} * (*workgroup.shape)[1] * (*workgroup.shape)[2];
  return std::clamp<uint64_t>(threads, 1, Workgroup::maxThreads);
}

bool isClean(const Hazards& hazards) { return hazards.findings.empty() && hazards.gaps.empty(); }

/// A consumer that follows its producer within one block is a hazard whenever that block runs.
bool dependsOnBranches(const Hazards& hazards, const Graph& graph) {
  std::vector<uint64_t> blockStarts;
  for (const Block& block : graph.blocks)
    if (!block.steps.empty() && !hazards.findings.empty())
      blockStarts.push_back(block.steps.front().address);
  std::ranges::sort(blockStarts);
  return !hazards.gaps.empty() || llvm::any_of(hazards.findings, [&](const Finding& finding) {
    return finding.consumer <= finding.producer ||
           std::ranges::upper_bound(blockStarts, finding.producer) !=
               std::ranges::upper_bound(blockStarts, finding.consumer);
  });
}

std::vector<uint64_t> consumersIn(const Hazards& hazards) {
  std::vector<uint64_t> consumers;
  consumers.reserve(hazards.findings.size() + hazards.gaps.size());
  for (const Finding& finding : hazards.findings)
    consumers.push_back(finding.consumer);
  for (const Gap& gap : hazards.gaps)
    consumers.push_back(gap.address);
  return consumers;
}

} // namespace

struct Checker::Workspace {
  explicit Workspace(unsigned threadCount) : values(threadCount), footprints(values) {}

  ThreadValues values;
  Footprints footprints;
};

class Checker::Refinement {
public:
  /// With no suspects it looks for LDS conflicts, and otherwise at those consumers of registers.
  Refinement(Checker& checker, const Graph& graph, const Routine& routine,
             std::vector<uint64_t> consumers)
      : checker(checker), graph(graph), routine(routine),
        slicing{.wantsAddresses = consumers.empty(), .wantsPredicates = !consumers.empty()},
        suspects(std::move(consumers)) {
    std::ranges::sort(suspects);
    for (const Block& block : graph.blocks)
      for (uint64_t address : suspectsIn(block))
        slicing.wantsInertCalls |=
            graph.functions[block.function].isInert || isCallAt(block, address);
    for (const Block& block : graph.blocks)
      steps.push_back(stepsThatMatter(block));
  }

  /// The first attempt joins paths freely. The last keeps apart those that might help.
  Hazards run() {
    unsigned threadCount = slicing.wantsAddresses ? threadCountOf(routine.workgroup) : 1;
    Hazards hazards = *attempt(threadCount, SIZE_MAX);
    if (isClean(hazards))
      return hazards;
    // Unless it is told, a compiler allows for far more threads than the kernel's arrays do.
    unsigned fitting = routine.workgroup.shape
                           ? threadCount
                           : checker.workspaceFor(threadCount)
                                 .footprints.threadsThatFit(routine.workgroup.staticLdsBytes);
    if (fitting != threadCount)
      hazards = *attempt(fitting, SIZE_MAX);
    if (isClean(hazards) ||
        (slicing.decisiveBranches.empty() && (slicing.wantsPredicates || !hasRepeatedTest())))
      return hazards;
    slicing.wantsPredicates = true;
    return attempt(fitting, blocksAlwaysAllowed + maxGrowth * graph.blocks.size())
        .value_or(std::move(hazards));
  }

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
  llvm::ArrayRef<Step> stepsThatMatter(const Block& block) {
    llvm::ArrayRef<uint64_t> own = suspectsIn(block);
    const Callees* callees = block.calls.data();
    scratch.clear();
    for (const Step& step : block.steps) {
      if (step.has(isa::Calls) ? slicing.wants(graph, *callees++)
                               : step.has(isa::AccessesMemory | isa::Waits) || step.endsBlock() ||
                                     std::ranges::binary_search(own, uint64_t{step.address}))
        scratch.push_back(step);
    }
    return llvm::ArrayRef(scratch).copy(storage);
  }

  [[nodiscard]] bool hasRepeatedTest() const {
    return llvm::any_of(findPredicates(graph), [](const auto& each) { return each.tested != 0; });
  }

  std::optional<Hazards> attempt(unsigned threadCount, size_t blockLimit) {
    std::vector<BlockSlice> slices = sliceGraph(graph, slicing);
    auto& [values, footprints] = checker.workspaceFor(threadCount);
    footprints.clear();
    std::optional<Unrolled> unrolled =
        unroll({graph, routine, slicing, slices, steps, blockLimit}, values, footprints);
    if (!unrolled)
      return std::nullopt;
    slicing.decisiveBranches.insert(unrolled->blurredBranches.begin(),
                                    unrolled->blurredBranches.end());
    return findHazards(unrolled->graph, routine, slicing.wantsAddresses ? &footprints : nullptr);
  }

  Checker& checker;
  const Graph& graph;
  const Routine& routine;
  SliceRequest slicing;
  std::vector<uint64_t> suspects; ///< In order.
  Arena storage;
  std::vector<Step> scratch;
  std::vector<llvm::ArrayRef<Step>> steps; ///< By block.
};

Checker::Checker(Options options) : options(options) {}
Checker::~Checker() = default;

Checker::Workspace& Checker::workspaceFor(unsigned threadCount) {
  std::unique_ptr<Workspace>& workspace = workspaces[threadCount];
  if (!workspace)
    workspace = std::make_unique<Workspace>(threadCount);
  return *workspace;
}

Result Checker::check(Code& code, const Routine& routine) {
  size_t bytesUsed = 0;
  for (const auto& workspace : llvm::make_second_range(workspaces))
    bytesUsed += workspace->values.bytesUsed() + workspace->footprints.bytesUsed();
  if (bytesUsed > maxWorkspaceBytes)
    workspaces.clear();

  Result result;
  Graph graph = buildGraph(code, routine, result);
  Hazards hazards = findHazards(graph, routine, nullptr);
  if (hazards.needsFootprints)
    llvm::append_range(result.findings, Refinement(*this, graph, routine, {}).run().findings);
  if (!options.keepsInfeasiblePaths && dependsOnBranches(hazards, graph))
    hazards = Refinement(*this, graph, routine, consumersIn(hazards)).run();
  llvm::append_range(result.findings, hazards.findings);
  llvm::append_range(result.gaps, hazards.gaps);
  std::ranges::sort(result.findings, {}, [](const Finding& finding) {
    return std::tuple(finding.consumer, finding.kind, finding.producer);
  });
  std::ranges::sort(result.gaps);
  result.gaps.erase(std::unique(result.gaps.begin(), result.gaps.end()), result.gaps.end());
  return result;
}

} // namespace ldsrace::waitcheck
