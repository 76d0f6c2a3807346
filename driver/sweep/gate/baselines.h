// AORTA's verdict_baselines.json: what each case is expected to come to.
#pragma once

#include "driver/sweep/files.h"

namespace ldsrace::sweep {

inline constexpr const char* baselinesBesideRecipes = "fixtures/expected/verdict_baselines.json";
/// Where an update leaves a declaration that no longer applies, so that its recipe still loads.
inline constexpr const char* formerErrorKey = "former_expected_error";

/// A signed-off lack of a verdict.
struct ExpectedError {
  report::ExecutionStatus status = report::ExecutionStatus::Error;
  report::Verdict verdict = report::Verdict::Error;
  std::vector<std::string> reasons; ///< Sorted.
  std::string why;
};

/// Digests of what made a report. Each is empty if unknown.
struct Provenance {
  std::string tool, object;

  static Provenance of(const report::Report& report);
};

struct Baseline {
  std::optional<report::Verdict> verdict; ///< A case is gated if its baseline has one.
  std::optional<report::ExecutionStatus> status;
  std::map<std::string, report::Verdict> checks;
  report::StringMap findingShapes;
  std::optional<ExpectedError> expectedError;
  bool onceExpectedError = false;
  Provenance provenance;
};

using Baselines = std::map<std::string, Baseline>;

/// Throws InputError.
Baselines readBaselines(const fs::path& file);

/// The key under which a case's baseline is, or would be.
std::string baselineKey(const std::string& caseName, const Baselines& baselines);

} // namespace ldsrace::sweep
