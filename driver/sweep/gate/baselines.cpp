#include "driver/sweep/gate/baselines.h"

#include "report/output/case_result.h"

#include <algorithm>
#include <set>

namespace ldsrace::sweep {
namespace {

using report::ExecutionStatus;
using report::Verdict;

ExpectedError expectedErrorOf(const Field& field) {
  field.allowOnly({"execution_status", "overall_verdict", "reasons", "why"});
  field["execution_status"].oneOf({"error", "not_checked"});
  field["overall_verdict"].oneOf({"error", "not_checked"});
  std::set<std::string> reasons;
  for (const Field& reason : field["reasons"].nonEmptyItems())
    reason.require(reasons.insert(reason.nonEmptyString()).second, "repeats an earlier reason");
  return {field["execution_status"].as<ExecutionStatus>(),
          field["overall_verdict"].as<Verdict>(),
          {reasons.begin(), reasons.end()},
          field["why"].word()};
}

Baseline baselineOf(const Field& entry) {
  Baseline baseline;
  if (std::optional<Field> declared = entry.find("expected_error")) {
    declared->require(!entry.find("overall_verdict"),
                      "cannot stand in a gated case: no signal is not a result");
    baseline.expectedError = expectedErrorOf(*declared);
    return baseline;
  }
  baseline.onceExpectedError = entry.find(formerErrorKey).has_value();
  if (baseline.onceExpectedError && !entry.find("overall_verdict"))
    return baseline;
  baseline.verdict = entry["overall_verdict"].as<Verdict>();
  if (std::optional<Field> status = entry.findValue("execution_status"))
    baseline.status = status->as<ExecutionStatus>();
  if (std::optional<Field> checks = entry.findValue("checks"))
    for (const Field& check : checks->members())
      baseline.checks[check.key()] = check.as<Verdict>();
  if (std::optional<Field> shapes = entry.findValue("finding_shape"))
    for (const Field& shape : shapes->members())
      baseline.findingShapes[shape.key()] = shape.nonEmptyString();
  if (std::optional<Field> provenance = entry.findValue("provenance"))
    baseline.provenance = {(*provenance)["tool_sha256"].string(),
                           (*provenance)["object_sha256"].string()};
  return baseline;
}

std::string combined(const std::set<std::string>& digests) {
  return digests.empty() ? "" : sha256OfList({digests.begin(), digests.end()});
}

} // namespace

Provenance Provenance::of(const report::Report& report) {
  for (const report::Check& check : report.checks)
    if (check.backend.contains("tool_sha256"))
      return {check.backend.at("tool_sha256"), report::valueOf(check.backend, "object_sha256")};
  // AORTA's own reports have only the parts.
  std::set<std::string> tools, objects;
  for (const report::Check& check : report.checks)
    for (const auto& [key, value] : check.backend) {
      if (key == "sha256" || key == "hook_sha256")
        tools.insert(value);
      if (key == "command_sha256")
        objects.insert(value);
    }
  for (const report::WorklistEntry& entry : report.worklist)
    if (entry.identity.codeObjectSha256)
      objects.insert(*entry.identity.codeObjectSha256);
  return {combined(tools), combined(objects)};
}

Baselines readBaselines(const fs::path& file) {
  report::Document document = readJson(file);
  Baselines baselines;
  for (const Field& entry : document.root().members()) {
    entry.require(staysInside(entry.key()), "cannot be the name of a case");
    baselines[entry.key()] = baselineOf(entry);
  }
  document.root().require(!baselines.empty(), "has no case");
  return baselines;
}

std::string baselineKey(const std::string& caseName, const Baselines& baselines) {
  std::string folder = fs::path(caseName).filename();
  std::string key = folder;
  std::ranges::replace(key, '-', '_');
  // AORTA's recipes start with `daily-`, and its nightly puts waitcheck_gemm in `waitcheck`.
  std::string_view daily = "daily_";
  std::string aortaKey = key == "waitcheck"       ? "waitcheck_gemm"
                         : key.starts_with(daily) ? key.substr(daily.size())
                                                  : key;
  for (const std::string& candidate : {key, folder, aortaKey})
    if (baselines.contains(candidate))
      return candidate;
  return key;
}

} // namespace ldsrace::sweep
