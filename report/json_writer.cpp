#include "report/json_writer.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace ldsrace::report {
namespace {

using nlohmann::json;

template <typename T>
json orNull(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

template <typename T, typename Convert>
json arrayOf(const std::vector<T>& items, Convert convert) {
  json array = json::array();
  for (const T& item : items)
    array.push_back(convert(item));
  return array;
}

json identityJson(const KernelIdentity& identity, const std::string& target) {
  return {{"name", identity.name},
          {"target", target},
          {"code_object", orNull(identity.codeObject)},
          {"code_object_sha256", orNull(identity.codeObjectSha256)},
          {"code_object_index", orNull(identity.codeObjectIndex)},
          {"entry_offset", orNull(identity.entryOffset)}};
}

json outcomeJson(const Outcome& outcome, const std::string& sanitizer) {
  auto findingJson = [&](const Finding& finding) -> json {
    return {{"sanitizer", sanitizer},
            {"severity", spelling(finding.severity)},
            {"code", finding.code},
            {"message", finding.message},
            {"kernel_name", orNull(finding.kernelName)},
            {"code_object", orNull(finding.codeObject)},
            {"entry_offset", orNull(finding.entryOffset)},
            {"metadata", finding.metadata}};
  };
  return {{"state", spelling(outcome.state)},
          {"verdict", spelling(outcome.verdict)},
          {"reason", orNull(outcome.reason)},
          {"returncode", orNull(outcome.returnCode)},
          {"findings", arrayOf(outcome.findings, findingJson)},
          {"diagnostics_truncated", outcome.findingsTruncated}};
}

json coverageJson(const Coverage& coverage) {
  bool analysed = coverage.staticComplete && coverage.dynamicComplete;
  return {{"object_id", coverage.objectId},
          {"applicable", coverage.applicable},
          {"analysis_complete", analysed},
          {"static_complete", coverage.staticComplete},
          {"dynamic_complete", coverage.dynamicComplete},
          {"incomplete_code_objects", coverage.staticComplete ? 0 : 1},
          {"unsupported", coverage.unsupported},
          {"access", orNull(coverage.access)},
          {"complete", coverage.applicable && analysed && coverage.unsupported == 0},
          {"fields", coverage.fields}};
}

json checkJson(const Check& check, const std::string& target) {
  json result = outcomeJson(check.outcome, check.sanitizer);
  result["sanitizer"] = check.sanitizer;
  result["backend"] = check.backend;
  result["coverage"] = arrayOf(check.coverage, coverageJson);
  result["kernel_results"] = arrayOf(check.kernelResults, [&](const KernelResult& kernel) {
    json entry = outcomeJson(kernel.outcome, check.sanitizer);
    entry["identity"] = identityJson(kernel.identity, target);
    return entry;
  });
  return result;
}

json worklistJson(const Report& report) {
  auto entryJson = [&](const WorklistEntry& entry) -> json {
    return {{"identity", identityJson(entry.identity, report.target)},
            {"total_time_ms", entry.totalTimeMs},
            {"dispatch_count", entry.dispatchCount},
            {"sources", json::array({entry.source})}};
  };
  return {{"schema", worklistSchema},
          {"requirement", spelling(report.requirement)},
          {"top_n", std::max<uint64_t>(report.worklist.size(), report.topN)},
          {"kernel_count", report.worklist.size()},
          {"kernels", arrayOf(report.worklist, entryJson)}};
}

} // namespace

std::string toJson(const Report& report) {
  json root = {{"schema", reportSchema},
               {"target", report.target},
               {"overall_verdict", spelling(report.verdict())},
               {"execution_status", spelling(report.executionStatus())},
               {"worklist", worklistJson(report)},
               {"checks", arrayOf(report.checks, [&](const Check& check) {
                  return checkJson(check, report.target);
                })}};
  return root.dump(2, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace) + "\n";
}

std::string withValidUtf8(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; }))
    return text;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
}

} // namespace ldsrace::report
