#include "report/output/case_result.h"

#include "report/input/document.h"

#include <algorithm>
#include <set>

namespace ldsrace::report {

template <>
std::span<const std::string_view> namesOf<Standing>() {
  static constexpr std::string_view names[] = {"as expected",      "observed",   "not covered",
                                               "known difference", "unexpected", "no signal",
                                               "missing"};
  return names;
}

std::string CaseResult::observed() const {
  return report ? spelling(report->verdict()) + " (" + spelling(report->executionStatus()) + ")"
                : "no report";
}

bool passesGate(CaseResults cases) {
  return !cases.empty() && std::ranges::none_of(cases, &CaseResult::failsGate);
}

std::string tally(CaseResults cases) {
  std::map<Standing, size_t> counts;
  for (const CaseResult& result : cases)
    ++counts[result.standing];
  std::string text;
  for (auto [standing, count] : counts)
    text += (text.empty() ? "" : ", ") + std::to_string(count) + " " + spelling(standing);
  return text.empty() ? "no cases" : text;
}

std::vector<std::string> reasonsOf(const Report& report) {
  std::set<std::string> reasons;
  for (const Check& check : report.checks)
    if (check.outcome.reason)
      reasons.insert(*check.outcome.reason);
  return {reasons.begin(), reasons.end()};
}

std::optional<SourceLocation> SourceLocation::parse(std::string_view text) {
  auto takeNumber = [&]() -> std::optional<uint64_t> {
    size_t colon = text.rfind(':');
    std::optional<uint64_t> number =
        colon == std::string_view::npos ? std::nullopt : parseCount(text.substr(colon + 1));
    text = text.substr(0, number ? colon : text.size());
    return number;
  };
  std::optional<uint64_t> column = takeNumber();
  std::optional<uint64_t> line = takeNumber();
  if (!line || !column)
    return std::nullopt;
  return SourceLocation{std::string(text), *line, *column};
}

std::string valueOf(const StringMap& map, const std::string& key) {
  auto found = map.find(key);
  return found == map.end() ? "" : found->second;
}

} // namespace ldsrace::report
