// The counter dataflow first runs on the plain graph, where it takes every path for possible and
// knows no LDS address. That clears most compiled code. What it cannot clear is unrolled by the
// values of its registers, and the dataflow runs again on that; the second run has the last word.
#include "waitcheck/checker.h"

#include "waitcheck/counter_flow.h"
#include "waitcheck/graph_builder.h"
#include "waitcheck/unroll.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

constexpr size_t maxWorkspaceBytes = 32 << 20;

unsigned threadCountOf(const Workgroup& workgroup) {
  uint64_t threads = workgroup.threadLimit;
  if (workgroup.shape)
    threads = uint64_t{(*workgroup.shape)[0]} * (*workgroup.shape)[1] * (*workgroup.shape)[2];
  return std::clamp<uint64_t>(threads, 1, Workgroup::maxThreads);
}

bool isClean(const Hazards& hazards) {
  return hazards.findings.empty() && hazards.gaps.empty() && !hazards.needsFootprints;
}

} // namespace

struct Checker::Workspace {
  explicit Workspace(unsigned threadCount) : values(threadCount), footprints(values) {}

  ThreadValues values;
  Footprints footprints;
};

class Checker::Refinement {
public:
  Refinement(Checker& checker, const Graph& graph, const Routine& routine, const Hazards& plain)
      : checker(checker), graph(graph), routine(routine), slices(sliceGraph(graph)) {
    llvm::DenseSet<uint64_t> suspects;
    for (const Finding& finding : plain.findings)
      suspects.insert(finding.consumer);
    for (const Gap& gap : plain.gaps)
      suspects.insert(gap.address);
    llvm::SmallVector<Step> kept;
    for (const Block& block : graph.blocks) {
      kept.clear();
      for (const Step& step : block.steps)
        if (step.instruction->memory != isa::MemoryClass::None ||
            step.instruction->control != isa::Control::None || suspects.contains(step.address))
          kept.push_back(step);
      steps.push_back(llvm::ArrayRef(kept).copy(storage));
    }
  }

  Hazards run() {
    unsigned threadCount = threadCountOf(routine.workgroup);
    Hazards hazards = attempt(threadCount, false);
    if (isClean(hazards))
      return hazards;
    // Unless it is told, a compiler allows for far more threads than the kernel's arrays do.
    if (!routine.workgroup.shape)
      threadCount = checker.workspaceFor(threadCount)
                        .footprints.threadsThatFit(routine.workgroup.staticLdsBytes);
    return attempt(threadCount, true);
  }

private:
  Hazards attempt(unsigned threadCount, bool separatesConditions) {
    Workspace& workspace = checker.workspaceFor(threadCount);
    workspace.footprints.clear();
    Graph unrolled = unroll({graph, routine, slices, steps, separatesConditions}, workspace.values,
                            workspace.footprints);
    return findHazards(unrolled, routine, &workspace.footprints);
  }

  Checker& checker;
  const Graph& graph;
  const Routine& routine;
  std::vector<BlockSlice> slices;
  llvm::BumpPtrAllocator storage;
  /// By block. Unrolling adds no path, so the other steps cannot be consumers of a register.
  std::vector<llvm::ArrayRef<Step>> steps;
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
  if (options.keepsInfeasiblePaths && hazards.needsFootprints) {
    llvm::copy_if(Refinement(*this, graph, routine, hazards).run().findings,
                  std::back_inserter(hazards.findings), std::mem_fn(&Finding::concernsLds));
  } else if (!options.keepsInfeasiblePaths && !isClean(hazards)) {
    hazards = Refinement(*this, graph, routine, hazards).run();
  }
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
