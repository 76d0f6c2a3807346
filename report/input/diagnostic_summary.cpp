// AORTA's waitcheck may say how its capped list of findings relates to the true count. We keep
// nothing of that, but a report that claims more completeness than it has must not load.
#include "report/input/diagnostic_summary.h"

#include <algorithm>
#include <set>

namespace ldsrace::report {
namespace {

enum class Meaning { Exact, LowerBound, Unknown };
/// In rising order: a roll-up takes the highest.
enum class Completeness { Complete, Unknown, Incomplete };

struct Summary {
  std::optional<uint64_t> count, records, limit;
  Meaning meaning = Meaning::Unknown;
  Completeness details = Completeness::Unknown;
  Completeness analysis = Completeness::Unknown;

  bool operator==(const Summary&) const = default;
};

Summary summaryOf(const Field& field) {
  field.allowOnly({"reported_count", "emitted_records", "requested_limit", "count_meaning",
                   "details", "native_analysis"});
  auto count = [&](std::string_view key, uint64_t least) {
    std::optional<Field> value = field.findValue(key);
    return value ? std::optional(value->count(least)) : std::nullopt;
  };
  auto completeness = [&](std::string_view key) {
    std::optional<Field> value = field.find(key);
    return value ? static_cast<Completeness>(value->oneOf({"complete", "unknown", "incomplete"}))
                 : Completeness::Unknown;
  };
  Summary summary = {.count = count("reported_count", 0),
                     .records = count("emitted_records", 0),
                     .limit = count("requested_limit", 1),
                     .details = completeness("details"),
                     .analysis = completeness("native_analysis")};
  if (std::optional<Field> meaning = field.find("count_meaning"))
    summary.meaning = static_cast<Meaning>(meaning->oneOf({"exact", "lower_bound", "unknown"}));

  bool isExact = summary.meaning == Meaning::Exact;
  bool knowsBoth = summary.count && summary.records;
  field.require(summary.meaning == Meaning::Unknown || summary.count,
                "has a count_meaning but no count");
  field.require(!isExact || summary.count >= summary.records, "has more records than its count");
  field.require(summary.details != Completeness::Complete ||
                    (isExact && summary.count == summary.records),
                "has complete details without an exact count that equals the records");
  field.require(summary.details != Completeness::Incomplete || !knowsBoth ||
                    summary.count > summary.records,
                "has incomplete details although no record is missing");
  field.require(summary.analysis == Completeness::Unknown ||
                    isExact == (summary.analysis == Completeness::Complete),
                "has a native_analysis that contradicts its count_meaning");
  return summary;
}

Summary kernelSummaryOf(const Field& kernel, const Outcome& outcome) {
  std::optional<Field> field = kernel.findValue("diagnostic_summary");
  if (!field)
    return {};
  Summary summary = summaryOf(*field);
  field->require(!summary.records || *summary.records >= outcome.findings.size(),
                 "has fewer records than there are findings");
  field->require(summary.meaning != Meaning::Exact || !outcome.findingsTruncated,
                 "is exact although the findings are truncated");
  return summary;
}

/// What one kernel's summary may contribute: nothing is certain of a kernel that did not run.
Summary contributionOf(Summary summary, State state) {
  if (state != State::Ran) {
    summary.details = std::max(summary.details, Completeness::Unknown);
    summary.analysis = std::max(summary.analysis, Completeness::Unknown);
  }
  if (state != State::Ran || summary.meaning != Meaning::Exact) {
    summary.meaning = Meaning::Unknown;
    summary.count.reset();
  }
  return summary;
}

Summary combined(const Summary& a, const Summary& b) {
  auto sum = [](std::optional<uint64_t> x, std::optional<uint64_t> y) {
    return x && y ? std::optional(*x + *y) : std::nullopt;
  };
  return {.count = sum(a.count, b.count),
          .records = sum(a.records, b.records),
          .limit = a.limit == b.limit ? a.limit : std::nullopt,
          .meaning = std::max(a.meaning, b.meaning),
          .details = std::max(a.details, b.details),
          .analysis = std::max(a.analysis, b.analysis)};
}

bool coversWorklistOnce(const Check& check, const Report& report) {
  std::set<std::string> wanted;
  for (const WorklistEntry& entry : report.worklist)
    wanted.insert(entry.identity.scanKey(report.target));
  return std::ranges::all_of(check.kernelResults,
                             [&](const KernelResult& kernel) {
                               return wanted.erase(kernel.identity.scanKey(report.target)) == 1;
                             }) &&
         wanted.empty();
}

} // namespace

void validateDiagnosticSummaries(const Field& field, const Check& check, const Report& report) {
  Summary rollUp;
  std::vector<Field> kernels = field["kernel_results"].items();
  for (size_t i = 0; i < kernels.size(); ++i) {
    const Outcome& outcome = check.kernelResults[i].outcome;
    Summary part = contributionOf(kernelSummaryOf(kernels[i], outcome), outcome.state);
    rollUp = i == 0 ? part : combined(rollUp, part);
  }
  std::optional<Field> declared = field.findValue("diagnostic_summary");
  const Field& blamed = declared ? *declared : field;
  blamed.require((declared ? summaryOf(*declared) : Summary{}) == rollUp,
                 "differs from the roll-up of the kernel results' summaries");
  blamed.require(rollUp.meaning != Meaning::Exact || coversWorklistOnce(check, report),
                 "is exact, but the kernel results do not cover the worklist once each");
}

} // namespace ldsrace::report
