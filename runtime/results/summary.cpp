#include "runtime/results/summary.h"

#include "runtime/results/explain.h"

#include <fmt/format.h>

#include <algorithm>

namespace ldsrace::runtime {

using Status = report::KernelCoverage::Status;

report::Gap findingsFullGap() {
  return {"findings_full", fmt::format("there are more than {} different findings, and the rest "
                                       "were dropped",
                                       FindingBuffer::capacity)};
}

const report::LdsFinding* Summary::addFinding(const Journal& journal, uint32_t index) {
  auto explained = explain(journal, journal.counters().findings.findings[index]);
  if (auto* gap = std::get_if<report::Gap>(&explained)) {
    run.addGap(std::move(*gap));
    return nullptr;
  }
  return addFinding(std::get<report::LdsFinding>(std::move(explained)));
}

const report::LdsFinding* Summary::addFinding(report::LdsFinding finding) {
  FindingKey key = {finding.kernel,
                    {finding.first.stack, finding.first.action},
                    {finding.second.stack, finding.second.action},
                    finding.kind};
  if (auto known = findings.find(key); known != findings.end()) {
    known->second.count += finding.count;
    return nullptr;
  }
  if (halted)
    return nullptr;
  finding.suppression = options.suppressions.match(finding);
  const report::LdsFinding& added = findings[key] = std::move(finding);
  if (added.suppression)
    return nullptr;
  halted = options.haltOnRace && added.isRace();
  return &added;
}

void Summary::addKernel(const Journal& journal, uint32_t id) {
  const Journal::Kernel& kernel = journal.kernel(id);
  uint64_t launches = journal.counters().launches[id];
  if (launches == 0)
    return;
  report::KernelCoverage& coverage = kernels[{kernel.symbol, kernel.status}];
  coverage.kernel = kernel.symbol;
  coverage.status = kernel.status;
  const std::array<uint32_t, 3>& shape = journal.counters().shapes[id];
  bool isOnlyShape = shape[0] != 0 && (coverage.launches == 0 || coverage.shape == shape);
  coverage.shape = isOnlyShape ? std::optional(shape) : std::nullopt;
  coverage.launches += launches;

  std::string name = report::demangle(kernel.symbol);
  if (kernel.status == Status::Unchecked)
    run.addGap({"unchecked_launch",
                fmt::format("kernel {} ran unchecked: {}", name, kernel.problem), kernel.symbol});
  if (kernel.status == Status::Excluded)
    run.exclusions.push_back(fmt::format("kernel {}, by LDSRACE_OPTIONS", name));

  const SiteTable::Kernel* entry = journal.tableEntryOf(kernel);
  if (entry == nullptr)
    return;
  run.target = journal.unitOf(kernel.firstSite)->table.target;
  // Kernels of several units can have one symbol.
  auto raise = [](uint32_t& most, uint32_t count) { most = std::max(most, count); };
  raise(coverage.accessSites, entry->accessSites);
  raise(coverage.checkedSites, journal.counters().checkedSites[id]);
  raise(coverage.barrierSites, entry->barrierSites);
  raise(coverage.unsupportedSites, entry->unsupportedSites);
  auto listExcluded = [&](const std::vector<std::string>& functions) {
    for (const std::string& function : functions)
      run.exclusions.push_back(fmt::format("function {}, by its attribute", function));
  };
  listExcluded(entry->excludedFunctions);
  if (entry->callsOtherUnits)
    for (const Journal::Unit& unit : journal.allUnits())
      listExcluded(unit.table.excludedFunctions);
}

void Summary::add(const Journal& journal) {
  const FindingBuffer& buffer = journal.counters().findings;
  for (uint32_t index = 0; index < std::min(buffer.size, FindingBuffer::capacity); ++index) {
    if (buffer.findings[index].complete != 0)
      addFinding(journal, index);
    else
      run.addGap({"finding_lost", "the run ended while a kernel was recording a finding"});
  }
  if (buffer.size > FindingBuffer::capacity)
    run.addGap(findingsFullGap());
  for (uint32_t id = 1; id <= journal.kernelCount(); ++id)
    addKernel(journal, id);
  if (std::ranges::any_of(journal.allUnits(), [](auto& unit) { return unit.table.isPerturbed; }))
    run.perturbationSeed = journal.counters().seed;
  for (const report::Gap& gap : journal.gaps())
    run.addGap(gap);
  if (journal.counters().mayBeRunning != 0 && !halted)
    run.addGap({"unfinished_launch", "a process ended without its kernels being seen to finish"});
}

report::RaceRun Summary::result() const {
  report::RaceRun result = run;
  for (const auto& entry : findings)
    result.findings.push_back(entry.second);
  for (const auto& entry : kernels)
    result.kernels.push_back(entry.second);
  if (halted)
    result.addGap({"halted", "halt_on_race ended the run at its first race"});
  std::ranges::sort(result.exclusions);
  auto repeats = std::ranges::unique(result.exclusions);
  result.exclusions.erase(repeats.begin(), repeats.end());
  return result;
}

} // namespace ldsrace::runtime
