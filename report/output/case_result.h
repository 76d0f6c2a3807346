// One case of a sweep as the gate judged it: what every summary of a sweep is written from.
#pragma once

#include "report/report.h"

namespace ldsrace::report {

/// In rising order of concern. Those after NotCovered fail the gate.
enum class Standing {
  AsExpected,
  Observed,        ///< It has a verdict, and no baseline to compare that with.
  NotCovered,      ///< It has no full verdict, and that was declared.
  KnownDifference, ///< The baseline expects something that only AORTA's back end does.
  Unexpected,
  NoSignal,
  Missing ///< There is no report that loads.
};

struct CaseResult {
  std::string name; ///< Its folder, relative to the results.
  bool isGated = false;
  Standing standing = Standing::Missing;
  std::string expected; ///< Empty without a baseline.
  std::vector<std::string> notes;
  std::optional<Report> report;

  [[nodiscard]] bool failsGate() const { return standing > Standing::NotCovered; }
  /// Such as `fail (complete)`.
  [[nodiscard]] std::string observed() const;
};

using CaseResults = std::span<const CaseResult>;

bool passesGate(CaseResults cases);
/// Such as `3 as expected, 1 not covered`.
std::string tally(CaseResults cases);
/// The reasons of the checks that gave one, each once, sorted.
std::vector<std::string> reasonsOf(const Report& report);

/// `file:line:column`, taken apart.
struct SourceLocation {
  std::string file;
  uint64_t line = 0;
  uint64_t column = 0; ///< 0 if unknown.

  static std::optional<SourceLocation> parse(std::string_view text);
};

/// The value under `key`, or nothing.
std::string valueOf(const StringMap& map, const std::string& key);

} // namespace ldsrace::report
