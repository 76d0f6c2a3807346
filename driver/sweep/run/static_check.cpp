// `ldsrace waitcheck` gives a result for each kernel of an object. AORTA has one for each scan,
// which is a whole object or one entry, so each of its reports is folded into one outcome.
#include "driver/sweep/run/static_check.h"

#include "driver/installation.h"
#include "driver/sweep/run/device_code.h"
#include "report/output/case_result.h"

#include <fmt/core.h>

namespace ldsrace::sweep {
namespace {

using report::Check;
using report::KernelIdentity;
using report::Outcome;
using report::State;

/// What keeps an identity from being scanned, in the order that AORTA tests it.
std::optional<Outcome> obstacleTo(const KernelIdentity& identity) {
  std::error_code ignored;
  if (!identity.hasObject())
    return notChecked("code_object_identity_required");
  if (!fs::is_regular_file(*identity.codeObject, ignored))
    return notChecked("code_object_not_found");
  if (fs::is_empty(*identity.codeObject, ignored))
    return notChecked("code_object_empty");
  if (sha256OfFile(*identity.codeObject) != identity.codeObjectSha256)
    return failedToRun("code_object_digest_mismatch");
  return std::nullopt;
}

class Scanner {
public:
  Scanner(const Materials& materials, const Workspace& workspace)
      : materials(materials), recipe(materials.recipe), workspace(workspace) {}

  Outcome scan(const KernelIdentity& identity, std::vector<std::string> options,
               const fs::path& log) {
    if (std::optional<Outcome> obstacle = obstacleTo(identity))
      return *obstacle;
    options.insert(options.begin(), {"waitcheck", "--target", processorOf(recipe.target),
                                     "--max-diagnostics", std::to_string(recipe.maxWaitFindings)});
    if (identity.codeObjectIndex)
      options.insert(options.end(), {"--index", std::to_string(*identity.codeObjectIndex)});
    if (identity.entryOffset)
      options.insert(options.end(), {"--entry", std::to_string(*identity.entryOffset)});
    report::Report report =
        workspace.runCheck(options, {materials.uninstrumented(fs::absolute(*identity.codeObject))},
                           log, recipe.timeoutSeconds, "waitcheck_launch_error");
    return folded(std::move(report.checks.front()));
  }

  uint64_t findingCount = 0; ///< Exact, though the lists are capped.

private:
  Outcome folded(Check check) {
    Outcome& outcome = check.outcome;
    findingCount +=
        report::parseCount(report::valueOf(check.backend, "diagnostic_count")).value_or(0);
    if (outcome.findings.size() > recipe.maxWaitFindings) {
      outcome.findings.resize(recipe.maxWaitFindings);
      outcome.findingsTruncated = true;
    }
    if (outcome.state == State::TimedOut)
      outcome.reason = "waitcheck_timeout";
    else if (outcome.state == State::NotChecked)
      outcome = failedToRun(fmt::format("waitcheck_analysis_failed: the object has no {} kernel "
                                        "at the given index and entry",
                                        recipe.target));
    else if (outcome.state == State::Ran)
      outcome.returnCode = outcome.findings.empty() ? 0 : 4;
    for (const auto& [identity, part] : check.kernelResults)
      if (part.reason) {
        outcome.reason = fmt::format("{} in {}", *part.reason, identity.name);
        break;
      }
    return std::move(outcome);
  }

  const Materials& materials;
  const Recipe& recipe;
  const Workspace& workspace;
};

} // namespace

Check checkSelectedWaits(const report::Report& selection, const Materials& materials,
                         const Workspace& workspace) {
  Check check = {.sanitizer = "waitcheck",
                 .backend = {{"path", driver::programPath()},
                             {"sha256", workspace.settings.tool.programSha256}}};
  Scanner scanner(materials, workspace);
  std::set<std::string> scanned;
  for (size_t i = 0; i < selection.worklist.size(); ++i) {
    const KernelIdentity& identity = selection.worklist[i].identity;
    if (!scanned.insert(identity.scanKey(selection.target)).second)
      continue;
    Outcome outcome = scanner.scan(identity, {}, fmt::format("waitcheck/waitcheck-{}.log", i));
    accumulate(check.outcome, outcome);
    check.kernelResults.push_back({identity, std::move(outcome)});
  }
  if (selection.worklist.empty())
    check.outcome = notChecked("empty_worklist");
  else if (check.outcome.state != State::Ran)
    check.outcome.reason = "worklist_not_fully_checked";
  check.backend["diagnostic_count"] = std::to_string(scanner.findingCount);
  return check;
}

std::optional<Check> checkLoadedWaits(const report::Report& selection, const Materials& materials,
                                      const Workspace& workspace) {
  std::vector<KernelIdentity> objects;
  for (const report::WorklistEntry& entry : selection.worklist)
    if (entry.identity.hasObject())
      objects.push_back({"", entry.identity.codeObject, entry.identity.codeObjectSha256});
  std::vector<fs::path> files = materials.launchedObjects;
  if (!materials.command.empty())
    files.emplace_back(materials.command.front());
  for (const fs::path& file : files)
    if (!kernelsIn(file, selection.target).empty())
      objects.push_back({"", file, sha256OfFile(file)});
  if (objects.empty())
    return std::nullopt;

  Check check = {.sanitizer = preflightName};
  Scanner scanner(materials, workspace);
  std::set<std::string> scanned;
  for (const KernelIdentity& object : objects) {
    if (!scanned.insert(object.scanKey(selection.target)).second)
      continue;
    // What depends on addresses is decided by the run itself.
    Outcome outcome = scanner.scan(object, {"--certain-only"}, "consan/preflight.log");
    accumulate(check.outcome, outcome);
    if (!check.outcome.reason)
      check.outcome.reason = outcome.reason;
  }
  if (check.outcome.findingsTruncated)
    check.backend["diagnostic_count"] = std::to_string(scanner.findingCount);
  return check;
}

} // namespace ldsrace::sweep
