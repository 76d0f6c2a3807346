// A gated case must match its baseline. Every case, gated or not, must say something, unless its
// silence was declared: and then it is "not covered", which passes the gate but is never a success.
#include "driver/sweep/gate/judge.h"

#include "driver/sweep/run/run_area.h"
#include "driver/sweep/run/sweep_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ldsrace::sweep {
namespace {

using report::CaseResult;
using report::ExecutionStatus;
using report::Report;
using report::Standing;
using report::Verdict;

void note(CaseResult& result, Standing standing, std::string text) {
  result.standing = std::max(result.standing, standing);
  result.notes.push_back(std::move(text));
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool isConsanWording(const std::string& shape) {
  return contains(shape, "ConSan") || contains(shape, "rocjitsu") ||
         contains(shape, "conflict=true") || contains(shape, "auto replay diagnostic");
}

bool passesForLackOfLds(const Report& report) {
  const report::Check* check = report.findCheck("consan");
  return check != nullptr && report.verdict() == Verdict::Pass && !check->coverage.empty() &&
         std::ranges::none_of(check->coverage, &report::Coverage::applicable);
}

bool launchedNothing(const Report& report) {
  std::vector<std::string> reasons = reasonsOf(report);
  return isVacuous(report) && reasons.size() == 1 && reasons[0].starts_with("nothing_launched");
}

/// ConSan's ways of saying that it recorded no access.
bool isNoRecordsError(const ExpectedError& error) {
  return std::ranges::all_of(error.reasons, [](const std::string& reason) {
    return reason == "combined_hook_exit_86" || reason.starts_with("consan_not_applicable");
  });
}

void compareShapes(CaseResult& result, const Baseline& baseline) {
  for (const auto& [sanitizer, shape] : baseline.findingShapes) {
    if (hasFindingLike(*result.report, sanitizer, shape))
      continue;
    if (isConsanWording(shape) && hasFindingLike(*result.report, sanitizer, "LDS race"))
      note(result, Standing::KnownDifference,
           fmt::format("the baseline expects ConSan's message text '{}', and ldsrace words a race "
                       "its own way; --update migrates it",
                       shape));
    else
      note(result, Standing::Unexpected, fmt::format("no {} finding says '{}'", sanitizer, shape));
  }
}

constexpr const char* noLdsDifference =
    "the baseline expects ConSan's error for a kernel with no LDS, which ldsrace passes once it "
    "has run; --update migrates it";

void compareVerdicts(CaseResult& result, const Baseline& baseline) {
  const Report& report = *result.report;
  if (baseline.verdict == Verdict::Error && passesForLackOfLds(report))
    return note(result, Standing::KnownDifference, noLdsDifference);
  auto compare = [&](const std::string& what, auto expected, auto observed) {
    if (expected != observed)
      note(result, Standing::Unexpected,
           fmt::format("{}: expected {}, observed {}", what, spelling(expected),
                       spelling(observed)));
  };
  compare("verdict", *baseline.verdict, report.verdict());
  if (baseline.status)
    compare("execution", *baseline.status, report.executionStatus());
  for (const auto& [sanitizer, verdict] : baseline.checks) {
    if (const report::Check* check = report.findCheck(sanitizer))
      compare(sanitizer, verdict, check->outcome.verdict);
    else
      note(result, Standing::Unexpected, "the report has no " + sanitizer + " check");
  }
  compareShapes(result, baseline);
}

void compareProvenance(CaseResult& result, const Provenance& then) {
  Provenance now = Provenance::of(*result.report);
  if (then.tool.empty() && then.object.empty()) {
    if (result.failsGate())
      result.notes.emplace_back("the baseline does not record which tool and object gave it");
    return;
  }
  auto change = [](const std::string& before, const std::string& after) {
    if (before.empty() || after.empty())
      return "is not recorded";
    return before == after ? "is the same" : "changed";
  };
  std::string text = fmt::format("since the baseline, the tool {} and the object {}",
                                 change(then.tool, now.tool), change(then.object, now.object));
  if (result.failsGate() || contains(text, "changed"))
    result.notes.push_back(std::move(text));
}

void compareDeclaration(CaseResult& result, const ExpectedError& error) {
  const Report& report = *result.report;
  if (isVacuous(report) && report.verdict() == error.verdict &&
      report.executionStatus() == error.status && reasonsOf(report) == error.reasons)
    return note(result, Standing::NotCovered, error.why);
  if (isNoRecordsError(error) && passesForLackOfLds(report))
    return note(result, Standing::KnownDifference, noLdsDifference);
  if (isNoRecordsError(error) && launchedNothing(report))
    return note(result, Standing::KnownDifference,
                "the baseline expects ConSan's error for a kernel with no LDS; ldsrace passes such "
                "a kernel, but this command launches none; --update migrates it");
  result.standing = isVacuous(report) ? Standing::NoSignal : Standing::Unexpected;
  for (const std::string& reason : error.reasons)
    result.notes.push_back("expected reason: " + reason);
}

void judgeReport(CaseResult& result, const Baseline* baseline, bool isKnownVacuous) {
  const Report& report = *result.report;
  result.standing = result.isGated ? Standing::AsExpected : Standing::Observed;
  if (result.isGated)
    compareVerdicts(result, *baseline);

  if (baseline != nullptr && baseline->expectedError)
    compareDeclaration(result, *baseline->expectedError);
  else if (isKnownVacuous && !isVacuous(report))
    note(result, Standing::Unexpected, "it has a result now: drop its --known-vacuous");
  else if (isKnownVacuous)
    note(result, Standing::NotCovered, "it is known to give no result");
  else if (isVacuous(report))
    result.standing = Standing::NoSignal;
  else if (report.executionStatus() != ExecutionStatus::Complete)
    note(result, Standing::NotCovered, "not every check ran to its end");

  for (const std::string& reason : reasonsOf(report))
    result.notes.push_back("reason: " + reason);
  if (result.isGated)
    compareProvenance(result, baseline->provenance);
}

std::string expectationOf(const Baseline& baseline) {
  if (const std::optional<ExpectedError>& error = baseline.expectedError)
    return fmt::format("{} ({})", spelling(error->verdict), spelling(error->status));
  return spelling(*baseline.verdict) +
         (baseline.status ? " (" + spelling(*baseline.status) + ")" : "");
}

/// The name of the one case of a sweep that wrote straight into the results folder.
std::string ownName(const fs::path& results) { return fs::canonical(results).filename(); }

void findCases(const fs::path& folder, const fs::path& name, std::set<std::string>& names) {
  bool isCase = isRunArea(folder);
  if (isCase)
    names.insert(name.empty() ? ownName(folder) : name.string());

  for (const std::string& planned : plannedCases(folder))
    names.insert(name / planned);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string child = entry.path().filename();
    if (entry.is_directory() && !entry.is_symlink() && !child.starts_with('.') &&
        !(isCase && child == inputsFolder))
      findCases(entry.path(), name / child, names);
  }
}

std::set<std::string> namesOf(const std::vector<std::string>& folders, const fs::path& results) {
  std::set<std::string> names;
  for (const std::string& folder : folders) {
    fs::path path = fs::weakly_canonical(fs::absolute(folder)), root = fs::canonical(results);
    fs::path name = isWithin(path, root) && !fs::exists(results / folder)
                        ? path.lexically_relative(root)
                        : fs::path(folder);
    name = (name / "").lexically_normal().parent_path();
    if (!staysInside(name))
      throw std::invalid_argument(folder + " is no folder within the results");
    names.insert(name);
  }
  return names;
}

} // namespace

std::vector<CaseResult> judge(const GateOptions& options, const Baselines& baselines) {
  std::set<std::string> knownVacuous = namesOf(options.knownVacuous, options.results);
  std::set<std::string> names = namesOf(options.required, options.results);
  findCases(options.results, "", names);
  std::set<std::string> gatedKeys;
  for (const std::string& name : names)
    if (!isSurvey(name))
      gatedKeys.insert(baselineKey(name, baselines));
  for (const auto& [key, baseline] : baselines)
    if (baseline.verdict && !options.isVacuousOnly && !gatedKeys.contains(key))
      names.insert(key);

  std::vector<CaseResult> results;
  for (const std::string& name : names) {
    auto entry = baselines.find(baselineKey(name, baselines));
    const Baseline* baseline = entry != baselines.end() ? &entry->second : nullptr;
    CaseResult& result = results.emplace_back(CaseResult{name});
    result.isGated =
        baseline != nullptr && baseline->verdict && !options.isVacuousOnly && !isSurvey(name);
    if (result.isGated || (baseline != nullptr && baseline->expectedError))
      result.expected = expectationOf(*baseline);
    try {
      result.report = report::readReport(reportFileOf(caseFolder(options, name)));
    } catch (const InputError& error) {
      note(result, Standing::Missing, error.what());
      continue;
    }
    judgeReport(result, baseline, knownVacuous.contains(name));
  }
  return results;
}

fs::path caseFolder(const GateOptions& options, const std::string& name) {
  fs::path results = options.results;
  return !fs::exists(results / name) && name == ownName(results) ? results : results / name;
}

bool isSurvey(const std::string& caseName) {
  return caseName.starts_with("survey/") || contains(caseName, "/survey/");
}

bool isVacuous(const Report& report) {
  ExecutionStatus status = report.executionStatus();
  return (status == ExecutionStatus::Error || status == ExecutionStatus::NotChecked) &&
         report.findingCount() == 0;
}

bool hasFindingLike(const Report& report, const std::string& sanitizer, const std::string& shape) {
  const report::Check* check = report.findCheck(sanitizer);
  return check != nullptr &&
         std::ranges::any_of(check->outcome.findings, [&](const report::Finding& finding) {
           return contains(finding.message, shape);
         });
}

} // namespace ldsrace::sweep
