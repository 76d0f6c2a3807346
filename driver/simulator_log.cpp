#include "driver/simulator_log.h"

#include "runtime/proven_copy.h"
#include "runtime/results/summary.h"
#include "simulator/observers/finding_json.h"

#include <fmt/format.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/JSON.h>

#include <fstream>

namespace ldsrace::driver {
namespace {

using report::KernelCoverage;
using Status = KernelCoverage::Status;

/// Returns false if the entry is not one that the simulator writes.
bool addEntry(SimulatorLog& log, const llvm::json::Object& entry) {
  auto text = [&](const char* key) { return entry.getString(key).value_or(""); };
  auto number = [&](const char* key) { return entry.getInteger(key).value_or(0); };
  llvm::StringRef event = text("event");
  llvm::StringRef name = text("name");
  if (event == "kernel") {
    log.kernels.emplace(runtime::sourceKernelOf(name));
  } else if (event == "observing") {
    SimulatorLog::Observed& observed = log.observed[name.str()];
    ++(entry.getBoolean("has_lds").value_or(true) ? observed.withLds : observed.withoutLds);
  } else if (event == "observed") {
    SimulatorLog::Observed& observed = log.observed[name.str()];
    ++observed.ended;
    observed.hasDroppedFindings |= entry.getBoolean("findings_full").value_or(false);
    observed.accessSites = std::max<uint32_t>(observed.accessSites, number("access_sites"));
    observed.barrierSites = std::max<uint32_t>(observed.barrierSites, number("barrier_sites"));
  } else if (event == "finding") {
    std::optional<report::LdsFinding> finding = observer::findingFromJson(text("finding"));
    if (!finding)
      return false;
    log.findings.push_back(std::move(*finding));
  } else if (event == "fault") {
    log.faults.push_back(text("message").str());
  } else if (event == "stats") {
    log.launches += number("launches");
    log.waveInstructions += number("wave_instructions");
    log.kernelSeconds += entry.getNumber("kernel_seconds").value_or(0);
  } else {
    return false;
  }
  return true;
}

/// The observer also sees the launches that the host runtime does not.
void addObserved(report::RaceRun& run, const std::string& name,
                 const SimulatorLog::Observed& observed) {
  auto coverage = [&](Status status) -> KernelCoverage& {
    auto found = std::ranges::find_if(run.kernels, [&](const KernelCoverage& kernel) {
      return kernel.kernel == name && kernel.status == status;
    });
    return found != run.kernels.end() ? *found : run.kernels.emplace_back(name, status);
  };
  if (observed.ended != observed.withLds + observed.withoutLds)
    run.addGap({"unfinished_launch",
                fmt::format("kernel {} did not run to its end", report::demangle(name))});
  if (observed.hasDroppedFindings)
    run.addGap(runtime::findingsFullGap());
  // Otherwise some launches were of an instrumented kernel with the same name, or never began.
  if (coverage(Status::Unchecked).launches <= observed.withLds) {
    coverage(Status::Unchecked).launches = 0;
    std::erase_if(run.gaps, [&](const report::Gap& gap) { return gap.uncheckedKernel == name; });
    KernelCoverage& checked = coverage(Status::Checked);
    checked.launches += observed.withLds;
    checked.accessSites = std::max(checked.accessSites, observed.accessSites);
    checked.checkedSites = std::max(checked.checkedSites, observed.accessSites);
    checked.barrierSites = std::max(checked.barrierSites, observed.barrierSites);
    KernelCoverage& withoutLds = coverage(Status::NoLds);
    withoutLds.launches = std::max(withoutLds.launches, observed.withoutLds);
  }
  std::erase_if(run.kernels, [](const KernelCoverage& kernel) { return kernel.launches == 0; });
}

/// A doubt about two accesses says nothing once they are known to race.
void dropSettledDoubts(std::vector<report::LdsFinding>& findings) {
  auto keyOf = [](const report::LdsFinding& finding) {
    return std::tuple(finding.kernel, finding.first.stack, finding.second.stack);
  };
  std::set<decltype(keyOf(findings.front()))> races;
  for (const report::LdsFinding& finding : findings)
    if (finding.kind == report::LdsFinding::Kind::Race)
      races.insert(keyOf(finding));
  std::erase_if(findings, [&](const report::LdsFinding& finding) {
    return finding.kind == report::LdsFinding::Kind::PossibleRace && races.contains(keyOf(finding));
  });
}

} // namespace

SimulatorLog SimulatorLog::read(const std::string& path) {
  SimulatorLog log;
  std::ifstream file(path);
  // Each launch of a kernel repeats the same lines.
  llvm::StringMap<std::optional<llvm::json::Value>> parsed;
  for (std::string line; std::getline(file, line);) {
    std::optional<llvm::json::Value>& value = parsed[line];
    if (!value)
      value = llvm::expectedToOptional(llvm::json::parse(line));
    if (!value || value->getAsObject() == nullptr || !addEntry(log, *value->getAsObject()))
      log.faults.emplace_back("the simulator could not write its log");
  }
  dropSettledDoubts(log.findings);
  return log;
}

void SimulatorLog::completeCoverage(report::RaceRun& run) const {
  for (const std::string& fault : faults)
    run.addGap({"simulator_fault", fault});
  for (const auto& [name, launchesOfKernel] : observed)
    addObserved(run, name, launchesOfKernel);

  std::set<std::string> unseen = kernels;
  for (const KernelCoverage& kernel : run.kernels)
    unseen.erase(kernel.kernel);
  constexpr const char* cause = "through a function that was looked up in the HIP library itself";
  for (const std::string& kernel : unseen)
    run.addGap({"unchecked_launch", fmt::format("kernel {} ran unchecked: it was launched {}",
                                                report::demangle(kernel), cause)});
  if (unseen.empty() && launches > run.launches())
    run.addGap({"unchecked_launch", fmt::format("{} of {} launches were made {}",
                                                launches - run.launches(), launches, cause)});
}

} // namespace ldsrace::driver
