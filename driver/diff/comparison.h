// Runs two programs side by side, and finds where their kernels disagree.
#pragma once

#include "driver/diff/captured_run.h"
#include "driver/diff/mismatch.h"

namespace ldsrace::diff {

struct ComparisonRules {
  Arithmetic arithmetic = Arithmetic::Real;
  /// The programs may reach their results by different launches.
  bool allowsOtherLaunches = false;
  /// Even the same kernels may then leave other values in buffers that the host does not read.
  bool allowsOtherPartialResults = false;
  bool comparesOnlyResults = false;
  /// Whether untouched memory is a result too.
  bool allowsNoWrites = false;
  /// Otherwise the programs are ended as soon as the verdict is known.
  bool runsToEnd = false;
  std::optional<Tolerance> tolerance;

  [[nodiscard]] bool mayDifferByDesign() const {
    return allowsOtherLaunches || comparesOnlyResults;
  }
};

struct Comparison {
  Both<std::string> labels;
  Arithmetic arithmetic = Arithmetic::Real;
  Both<RunSummary> runs;
  std::optional<Mismatch> mismatch;
  /// Why agreement would prove nothing.
  std::vector<report::Gap> gaps;
  /// What else the user must know to read the verdict.
  std::vector<std::string> notes;
  /// Not all that the kernels wrote was found equal.
  bool restsOnResults = false;

  /// Whether they agree, if we overlook a program that chose to end in failure.
  [[nodiscard]] bool agrees() const { return !mismatch && gaps.empty(); }
  [[nodiscard]] bool ran(fpsan::Feature feature) const {
    return runs[0].features.contains(feature) || runs[1].features.contains(feature);
  }
  [[nodiscard]] std::vector<report::Gap> gapsAndRefusals() const;
};

Comparison compare(const Both<Program>& programs, const ComparisonRules& rules);

} // namespace ldsrace::diff
