#include "driver/sweep/gate/update.h"

#include "report/json_writer.h"

#include <fmt/core.h>
#include <llvm/Support/JSON.h>

#include <set>

namespace ldsrace::sweep {
namespace {

namespace json = llvm::json;
using report::CaseResult;
using report::Report;
using report::Standing;
using report::Verdict;

/// The part of a message that outlasts changes of path, line and offset.
std::string shapeOf(const report::Finding& finding) {
  llvm::StringRef message = finding.message;
  if (message.contains("missing s_waitcnt"))
    return "missing s_waitcnt";
  if (finding.code.starts_with("lds_"))
    return message.split(": ").first.str();
  return message.substr(message.rfind(": ") + 1).trim().str();
}

void recordVerdicts(json::Object& entry, const Report& report, const Baseline& before) {
  json::Object checks, shapes;
  for (const report::Check& check : report.checks) {
    checks[check.sanitizer] = spelling(check.outcome.verdict);
    std::string shape = report::valueOf(before.findingShapes, check.sanitizer);
    if (!shape.empty() && hasFindingLike(report, check.sanitizer, shape))
      shapes[check.sanitizer] = shape;
    else if (!check.outcome.findings.empty())
      shapes[check.sanitizer] = shapeOf(check.outcome.findings.front());
  }
  Provenance provenance = Provenance::of(report);
  entry["overall_verdict"] = spelling(report.verdict());
  entry["execution_status"] = spelling(report.executionStatus());
  entry["checks"] = std::move(checks);
  entry.erase("finding_shape");
  if (!shapes.empty())
    entry["finding_shape"] = std::move(shapes);
  entry["provenance"] =
      json::Object{{"tool_sha256", provenance.tool}, {"object_sha256", provenance.object}};
}

/// One check's error counts even where another's race outranks it.
std::optional<Verdict> lackOfVerdict(const Report& report) {
  for (const report::Check& check : report.checks)
    if (check.outcome.verdict == Verdict::Error)
      return Verdict::Error;
  return report.verdict() == Verdict::NotChecked ? std::optional(Verdict::NotChecked)
                                                 : std::nullopt;
}

json::Value loadOnlyDeclaration(const Report& report) {
  return json::Object{{"execution_status", spelling(report.executionStatus())},
                      {"overall_verdict", spelling(report.verdict())},
                      {"reasons", reasonsOf(report)},
                      {"why", "The command launches no kernel, so there is nothing to check."}};
}

class Updater {
public:
  Updater(json::Object& entries, const Baselines& baselines)
      : entries(entries), baselines(baselines) {}

  void add(const CaseResult& result) {
    std::string key = report::withValidUtf8(baselineKey(result.name, baselines));
    Baseline before = baselines.contains(key) ? baselines.at(key) : Baseline{};
    bool wouldBeGated = !isSurvey(result.name);
    if (!wouldBeGated && !before.expectedError)
      return;
    if (!result.report)
      return update.changes.push_back(key + ": left as it was, since no report of it loads");
    if (!keys.insert(key).second)
      return refuse(result, fmt::format("another case has the same key, '{}'", key));

    const Report& report = *result.report;
    if (std::optional<Verdict> lack = lackOfVerdict(report)) {
      if (before.expectedError && result.standing == Standing::KnownDifference) {
        entryOf(key)["expected_error"] = loadOnlyDeclaration(report);
        update.changes.push_back(key + ": migrated the expected error's reason");
      } else if (result.isGated || result.standing != Standing::NotCovered) {
        refuse(result, fmt::format("'{}' cannot be a gated case's expected verdict: no signal is "
                                   "not a result. Fix the case, or declare an expected_error",
                                   spelling(*lack)));
      }
      return;
    }

    json::Object& entry = entryOf(key);
    if (before.expectedError) {
      json::Value declaration = std::move(entry["expected_error"]);
      entry.erase("expected_error");
      entry[formerErrorKey] = std::move(declaration);
    }
    if (wouldBeGated)
      recordVerdicts(entry, report, before);
    if (result.standing == Standing::KnownDifference)
      update.changes.push_back(fmt::format("{}: migrated to {}", key, result.observed()));
    else if (!result.isGated || result.failsGate())
      update.changes.push_back(fmt::format("{}: {} -> {}", key,
                                           result.expected.empty() ? "new" : result.expected,
                                           result.observed()));
  }

  BaselineUpdate update;

private:
  json::Object& entryOf(const std::string& key) {
    return *entries.try_emplace(key, json::Object{}).first->second.getAsObject();
  }

  void refuse(const CaseResult& result, const std::string& cause) {
    update.refusals.push_back(result.name + ": " + cause);
  }

  json::Object& entries;
  const Baselines& baselines;
  std::set<std::string> keys;
};

} // namespace

BaselineUpdate updateBaselines(const fs::path& file, const Baselines& baselines,
                               report::CaseResults cases) {
  json::Value root = baselines.empty() ? json::Object{} : readEditableJson(file);
  Updater updater(*root.getAsObject(), baselines);
  for (const CaseResult& result : cases)
    updater.add(result);
  if (updater.update.refusals.empty() && root.getAsObject()->empty())
    updater.update.refusals.emplace_back("there is no case to record");
  if (updater.update.refusals.empty())
    writeJson(file, root);
  return std::move(updater.update);
}

} // namespace ldsrace::sweep
