// Everything that a report states twice (counts, verdicts, summaries) is recomputed from its parts
// and compared, so that a report which was edited or cut short cannot read as cleaner than it is.
#include "report/input/json_reader.h"

#include "report/input/diagnostic_summary.h"

#include <algorithm>
#include <set>

namespace ldsrace::report {
namespace {

std::optional<std::string> optionalString(const Field& parent, std::string_view key) {
  std::optional<Field> field = parent.findValue(key);
  return field ? std::optional(field->string()) : std::nullopt;
}

std::optional<uint64_t> optionalCount(const Field& parent, std::string_view key) {
  std::optional<Field> field = parent.findValue(key);
  return field ? std::optional(field->count()) : std::nullopt;
}

KernelIdentity identityOf(const Field& field) {
  KernelIdentity identity = {field["name"].nonEmptyString(), optionalString(field, "code_object"),
                             optionalString(field, "code_object_sha256"),
                             optionalCount(field, "code_object_index"),
                             optionalCount(field, "entry_offset")};
  field["target"].require(!field["target"].string().empty(), "must not be empty");
  if (identity.codeObjectSha256 && !isSha256(*identity.codeObjectSha256))
    field["code_object_sha256"].refuse("must be 64 lowercase hex digits");
  return identity;
}

Finding findingOf(const Field& field) {
  field["sanitizer"].require(!field["sanitizer"].string().empty(), "must not be empty");
  return {.severity = field["severity"].as<Severity>(),
          .code = field["code"].nonEmptyString(),
          .message = field["message"].nonEmptyString(),
          .kernelName = optionalString(field, "kernel_name"),
          .codeObject = optionalString(field, "code_object"),
          .entryOffset = optionalCount(field, "entry_offset"),
          .metadata = field["metadata"].stringMap()};
}

bool allows(State state, Verdict verdict) {
  if (state == State::NotChecked)
    return verdict == Verdict::NotChecked;
  if (state == State::Ran)
    return verdict != Verdict::NotChecked && verdict != Verdict::Error;
  return verdict >= Verdict::Error;
}

Outcome outcomeOf(const Field& field) {
  Outcome outcome = {.state = field["state"].as<State>(),
                     .verdict = field["verdict"].as<Verdict>(),
                     .reason = optionalString(field, "reason")};
  if (std::optional<Field> code = field.findValue("returncode"))
    outcome.returnCode = code->integer();
  if (std::optional<Field> truncated = field.find("diagnostics_truncated"))
    outcome.findingsTruncated = truncated->boolean();
  for (const Field& finding : field["findings"].items())
    outcome.findings.push_back(findingOf(finding));

  field["verdict"].require(allows(outcome.state, outcome.verdict),
                           "contradicts the state " + spelling(outcome.state));
  field.require(outcome.state != State::NotChecked || !outcome.reason.value_or("").empty(),
                "is not_checked and gives no reason");
  field.require(outcome.verdict != Verdict::Pass || outcome.findings.empty(),
                "passes although it has findings");
  return outcome;
}

Coverage coverageOf(const Field& field) {
  Coverage coverage = {.objectId = field["object_id"].nonEmptyString(),
                       .applicable = field["applicable"].boolean(),
                       .staticComplete = field["static_complete"].boolean(),
                       .dynamicComplete = field["dynamic_complete"].boolean(),
                       .unsupported = field["unsupported"].count(),
                       .access = optionalString(field, "access"),
                       .fields = field["fields"].stringMap()};
  bool analysed = field["analysis_complete"].boolean();
  bool complete = field["incomplete_code_objects"].count() == 0 && analysed &&
                  coverage.applicable && coverage.staticComplete && coverage.dynamicComplete &&
                  coverage.unsupported == 0;
  if (std::optional<Field> declared = field.findValue("complete"))
    declared->require(declared->boolean() == complete, "contradicts the other coverage fields");
  return coverage;
}

Check checkOf(const Field& field, const Report& report) {
  Check check = {.sanitizer = field["sanitizer"].nonEmptyString(),
                 .outcome = outcomeOf(field),
                 .backend = field["backend"].stringMap()};
  for (const Field& entry : field["kernel_results"].items()) {
    KernelResult kernel = {identityOf(entry["identity"]), outcomeOf(entry)};
    entry.require(kernel.outcome.verdict <= check.outcome.verdict,
                  "has a worse verdict than its check");
    entry.require(!kernel.outcome.findingsTruncated || check.outcome.findingsTruncated,
                  "is truncated, but its check is not");
    check.kernelResults.push_back(std::move(kernel));
  }
  for (const Field& entry : field["coverage"].items())
    check.coverage.push_back(coverageOf(entry));
  validateDiagnosticSummaries(field, check, report);
  return check;
}

void readWorklist(const Field& field, Report& report) {
  field["schema"].oneOf({worklistSchema});
  report.requirement = field["requirement"].as<Requirement>();
  report.topN = field["top_n"].count(1);
  std::set<std::string> keys;
  for (const Field& kernel : field["kernels"].items()) {
    WorklistEntry entry = {.identity = identityOf(kernel["identity"]),
                           .dispatchCount = kernel["dispatch_count"].count(),
                           .totalTimeMs = kernel["total_time_ms"].number()};
    for (const Field& source : kernel["sources"].nonEmptyItems())
      entry.source += (entry.source.empty() ? "" : ", ") + source.nonEmptyString();
    kernel["total_time_ms"].require(entry.totalTimeMs >= 0, "must not be negative");
    kernel.require(kernel["identity"]["target"].string() == report.target,
                   "has another target than the report");
    kernel.require(keys.insert(entry.identity.stableKey(report.target)).second,
                   "repeats an earlier kernel");
    report.worklist.push_back(std::move(entry));
  }
  field["kernel_count"].require(field["kernel_count"].count() == report.worklist.size(),
                                "differs from the number of kernels");
  field["top_n"].require(report.worklist.size() <= report.topN,
                         "is less than the number of kernels");
}

} // namespace

Report readReport(const Document& document) {
  Field root = document.root();
  root["schema"].oneOf({reportSchema});
  Report report = {.target = root["target"].nonEmptyString()};
  readWorklist(root["worklist"], report);
  std::set<std::string> sanitizers;
  for (const Field& field : root["checks"].items()) {
    report.checks.push_back(checkOf(field, report));
    field.require(sanitizers.insert(report.checks.back().sanitizer).second,
                  "repeats an earlier check");
  }
  root["overall_verdict"].require(root["overall_verdict"].as<Verdict>() == report.verdict(),
                                  "contradicts the checks, which give " +
                                      spelling(report.verdict()));
  root["execution_status"].require(
      root["execution_status"].as<ExecutionStatus>() == report.executionStatus(),
      "contradicts the checks, which give " + spelling(report.executionStatus()));
  return report;
}

Report readReport(const std::filesystem::path& file) {
  return readReport(parseJson(readText(file, maxReportMib), file));
}

} // namespace ldsrace::report
