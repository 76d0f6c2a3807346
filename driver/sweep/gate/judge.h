// Compares the reports of a sweep with their baselines.
#pragma once

#include "driver/sweep/gate/baselines.h"
#include "report/output/case_result.h"

namespace ldsrace::sweep {

struct GateOptions {
  std::string results;
  std::string baselines;
  bool isVacuousOnly = false;                      ///< Baseline verdicts are not compared.
  std::vector<std::string> required, knownVacuous; ///< Cases, by folder.
};

/// Every case that has a report under the results, or should have one, in order of name.
std::vector<report::CaseResult> judge(const GateOptions& options, const Baselines& baselines);

/// The folder of a case that `judge` returned.
fs::path caseFolder(const GateOptions& options, const std::string& name);

/// Cases under survey/ are never gated.
bool isSurvey(const std::string& caseName);

/// Whether the report says nothing: no check ended well, and none found anything.
bool isVacuous(const report::Report& report);

bool hasFindingLike(const report::Report& report, const std::string& sanitizer,
                    const std::string& shape);

} // namespace ldsrace::sweep
