#include "report/input/json_reader.h"
#include "report/json_writer.h"

#include <gtest/gtest.h>

namespace ldsrace::report {
namespace {

Report sample() {
  KernelIdentity kernel = {"k", "k.hsaco", std::string(64, 'a'), 0, 256};
  Outcome outcome = {
      .verdict = Verdict::Warn,
      .returnCode = 4,
      .findings = {{.code = "c", .message = "caf\xc3\xa9", .metadata = {{"m", "v"}}}}};
  return {.worklist = {{kernel, 3, "dispatch_csv", 1.5}},
          .checks = {{"waitcheck", outcome, {{kernel, outcome}}, {{"object"}}, {{"b", "v"}}}},
          .requirement = Requirement::TopTime,
          .topN = 5};
}

std::string errorIn(const std::string& text) {
  try {
    readReport(parseJson(text, "r.json"));
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

void expectRefusal(const std::string& text, const std::string& cause) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, errorIn(text));
}

TEST(ReportReader, ReadsBackWhatWasWritten) {
  std::string text = toJson(sample());
  EXPECT_EQ(toJson(readReport(parseJson(text, "r.json"))), text);
  EXPECT_EQ(errorIn(replaced(text, "{", R"({"unknown": [1],)")), "");
}

TEST(ReportReader, RefusesWrongValues) {
  struct Edit {
    std::string from, to, cause;
  };
  for (const auto& [from, to, cause] : std::initializer_list<Edit>{
           {"report/0.1", "report/0.2", "schema must be aorta.sanitizer_report/0.1"},
           {R"("b": "v")", R"("b": 1)", "r.json:5: checks[0].backend.b must be a string"},
           {R"(count": 3)", R"(count": 3.0)", "dispatch_count must be an integer"},
           {R"(count": 3)", R"(count": true)", "dispatch_count must be an integer"},
           {R"(offset": 256)", R"(offset": -1)", "entry_offset must be an integer of 0"},
           {"1.5", "-1.5", "total_time_ms must not be negative"},
           {"aaaa", "AAAA", "must be 64 lowercase hex digits"},
           {R"(truncated": false)", R"(truncated": null)", "must be true or false"},
           {R"("warning")", R"("note")", "severity must be one of"},
           {R"("complete": true)", R"("complete": false)", "contradicts the other coverage"},
           {R"(kernel_count": 1)", R"(kernel_count": 2)", "differs from the number of kernels"},
           {R"(overall_verdict": "warn)", R"(overall_verdict": "pass)", "contradicts the checks"},
           {R"(status": "complete)", R"(status": "partial)", "contradicts the checks"},
           {"gfx950\",\n  \"worklist", "gfx942\",\n  \"worklist", "has another target"},
       })
    expectRefusal(replaced(toJson(sample()), from, to), cause);
  expectRefusal(toJson(sample()).substr(0, 100), "not JSON");
}

TEST(ReportReader, RefusesContradictions) {
  auto expectAfter = [](const std::string& cause, void (*change)(Report&, Check&)) {
    Report report = sample();
    change(report, report.checks[0]);
    expectRefusal(toJson(report), cause);
  };
  expectAfter("passes although", [](Report&, Check& c) { c.outcome.verdict = Verdict::Pass; });
  expectAfter("contradicts the state", [](Report&, Check& c) { c.outcome.state = State::Error; });
  expectAfter("contradicts the state",
              [](Report&, Check& c) { c.outcome.verdict = Verdict::Error; });
  expectAfter("no reason",
              [](Report&, Check& c) { c.outcome = {State::NotChecked, Verdict::NotChecked}; });
  expectAfter("worse verdict than its check", [](Report&, Check& c) { c.outcome = {}; });
  expectAfter("is truncated",
              [](Report&, Check& c) { c.kernelResults[0].outcome.findingsTruncated = true; });
  expectAfter("repeats an earlier check", [](Report& r, Check& c) { r.checks.push_back(c); });
  expectAfter("repeats an earlier kernel",
              [](Report& r, Check&) { r.worklist.push_back(r.worklist[0]); });
}

std::string withSummaries(const Report& report, const std::string& ofKernel,
                          const std::string& ofCheck) {
  std::string key = R"("diagnostic_summary": {)";
  return replaced(replaced(toJson(report), R"("identity")", key + ofKernel + R"(}, "identity")"),
                  R"("backend")", key + ofCheck + R"(}, "backend")");
}

TEST(ReportReader, ChecksDiagnosticSummaries) {
  std::string exact = R"("reported_count": 1, "emitted_records": 1, "count_meaning": "exact",
                         "details": "complete", "native_analysis": "complete")";
  std::string bound = R"("reported_count": 9, "emitted_records": 1, "count_meaning": "lower_bound",
                         "details": "incomplete")";
  EXPECT_EQ(errorIn(withSummaries(sample(), exact, exact)), "");
  EXPECT_EQ(
      errorIn(withSummaries(sample(), bound, R"("emitted_records": 1, "details": "incomplete")")),
      "");
  expectRefusal(withSummaries(sample(), bound, exact), "differs from the roll-up");
  expectRefusal(withSummaries(sample(), R"("extra": 1)", ""), "is an unknown key");
  expectRefusal(withSummaries(sample(), R"("count_meaning": "exact")", ""), "but no count");
  expectRefusal(withSummaries(sample(), R"("details": "complete")", ""), "has complete details");
  expectRefusal(withSummaries(sample(), R"("emitted_records": 0)", ""), "fewer records");
  Report unscanned = sample();
  unscanned.worklist.push_back({{"other"}, 1, "dispatch_csv"});
  expectRefusal(withSummaries(unscanned, exact, exact), "do not cover the worklist");
}

} // namespace
} // namespace ldsrace::report
