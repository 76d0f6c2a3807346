// Builds the two sides with one arithmetic, and compares them as often as asked.
#pragma once

#include "driver/diff/subject.h"

namespace ldsrace::diff {

/// The build has said why.
struct BuildFailed : std::exception {};

/// Both sides, built with one arithmetic.
class Trial {
public:
  /// Throws BuildFailed.
  Trial(const DiffOptions& options, Subject& subject, Arithmetic arithmetic);

  [[nodiscard]] Comparison compare(std::optional<Tolerance> tolerance = std::nullopt,
                                   const Both<Environment>& environments = {},
                                   bool runsToEnd = false) const;
  /// Compares one side with itself on the simulator, where it also rounds in `direction` (see
  /// sim::environment::rounding) and has another schedule.
  [[nodiscard]] Comparison compareWithRounded(int side, int direction, Tolerance tolerance) const;

  Both<std::string> products;

private:
  Subject& subject;
  ComparisonRules rules;
  Both<Program> programs;
  driver::ScratchFolder scratch;
};

} // namespace ldsrace::diff
