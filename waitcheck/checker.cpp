// The counter dataflow first runs on the plain graph, where it takes every path for possible and
// knows no LDS address. That clears most compiled code. What it cannot clear is unrolled by the
// values of its registers, and the dataflow runs again on that. Registers and LDS are refined
// apart: addresses need the shape of the workgroup, and a register hazard must not depend on it.
#include "waitcheck/checker.h"

#include "waitcheck/graph_builder.h"
#include "waitcheck/refinement.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

/// A consumer that follows its producer with no branch between is a hazard whenever that code runs.
bool dependsOnBranches(const Hazards& hazards, const Graph& graph) {
  if (hazards.crossedBranches.empty())
    return false;
  std::vector<uint64_t> branches;
  for (const Block& block : graph.blocks)
    if (!block.steps.empty() && block.steps.back().instruction->control >= isa::Control::Branch &&
        block.steps.back().instruction->control <= isa::Control::End)
      branches.push_back(block.steps.back().address);
  std::ranges::sort(branches);
  return !hazards.gaps.empty() || llvm::any_of(hazards.findings, [&](const Finding& finding) {
    return finding.consumer <= finding.producer ||
           std::ranges::lower_bound(branches, finding.producer) !=
               std::ranges::lower_bound(branches, finding.consumer);
  });
}

} // namespace

Checker::Checker(Options options) : options(options), workspaces(std::make_unique<Workspaces>()) {}
Checker::~Checker() = default;

Result Checker::check(Code& code, const Routine& routine) {
  workspaces->trim();
  Result result;
  Graph graph = buildGraph(code, routine, result);
  Hazards hazards = findHazards(graph, routine, nullptr);
  bool needsFootprints = hazards.needsFootprints;
  if (!options.keepsInfeasiblePaths && dependsOnBranches(hazards, graph))
    hazards = keepFeasible(*workspaces, graph, routine, hazards);
  if (!hazards.gaps.empty())
    resolveIndices(*workspaces, graph, routine, hazards);
  if (needsFootprints)
    llvm::append_range(result.findings,
                       findLdsConflicts(*workspaces, graph, routine, !hazards.findings.empty()));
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
