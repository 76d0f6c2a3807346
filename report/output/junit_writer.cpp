#include "report/output/junit_writer.h"

#include "report/output/markup.h"

namespace ldsrace::report {
namespace {

/// The element that marks the test, or nothing if it passed.
std::string markOf(const CaseResult& result) {
  if (result.failsGate())
    return result.standing >= Standing::NoSignal ? "error" : "failure";
  bool hasUngatedFindings =
      result.standing == Standing::Observed && result.report->verdict() != Verdict::Pass;
  return result.standing == Standing::NotCovered || hasUngatedFindings ? "skipped" : "";
}

} // namespace

std::string toJunit(CaseResults cases) {
  View view;
  std::map<std::string, size_t> counts;
  for (const CaseResult& result : cases) {
    std::string mark = markOf(result);
    ++counts[mark];
    View& test = view.add("cases", {{"name", result.name},
                                    {"group", result.isGated ? "gate" : "survey"},
                                    {"mark", mark},
                                    {"standing", spelling(result.standing)},
                                    {"expected", result.expected},
                                    {"observed", result.observed()}});
    for (const std::string& note : result.notes)
      test.add("notes", {{"text", note}});
    if (result.report)
      for (const Check& check : result.report->checks)
        for (const Finding& finding : check.outcome.findings)
          test.add("findings", {{"text", finding.message}});
  }
  view.texts = {{"tests", std::to_string(cases.size())},
                {"failures", std::to_string(counts["failure"])},
                {"errors", std::to_string(counts["error"])},
                {"skipped", std::to_string(counts["skipped"])}};
  return render("junit.xml", view);
}

} // namespace ldsrace::report
