#include "report/json_writer.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace ldsrace::report {
namespace {

nlohmann::json written(const std::vector<Outcome>& outcomes) {
  Report report;
  for (const Outcome& outcome : outcomes)
    report.checks.push_back({.sanitizer = "check", .outcome = outcome});
  return nlohmann::json::parse(toJson(report));
}

TEST(JsonWriter, NoChecksIsNoPass) {
  EXPECT_EQ(written({})["overall_verdict"], "not_checked");
  EXPECT_EQ(written({})["execution_status"], "not_checked");
}

TEST(JsonWriter, AFailureOutranksAnError) {
  auto root = written({{State::TimedOut, Verdict::Error}, {State::Ran, Verdict::Fail}});
  EXPECT_EQ(root["overall_verdict"], "fail");
  EXPECT_EQ(root["execution_status"], "error");
}

TEST(JsonWriter, ASkippedCheckMakesTheRunPartial) {
  auto root = written({{State::Ran, Verdict::Pass}, {State::NotChecked, Verdict::NotChecked}});
  EXPECT_EQ(root["overall_verdict"], "not_checked");
  EXPECT_EQ(root["execution_status"], "partial");
}

TEST(JsonWriter, EscapesTextThatIsNotAscii) {
  std::string text = toJson({.target = "gfx\xc3\xa9\xff"});
  EXPECT_NE(text.find(R"("gfx\u00e9\ufffd")"), std::string::npos);
}

} // namespace
} // namespace ldsrace::report
