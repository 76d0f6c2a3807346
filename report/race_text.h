// The race check's results as people read them.
#pragma once

#include "report/race_run.h"
#include "report/source_files.h"

namespace ldsrace::report {

std::string oneLine(const LdsFinding& finding);

class RaceText {
public:
  explicit RaceText(bool colour) : colour(colour) {}
  /// With colour if stderr is a terminal and NO_COLOR is not set.
  static RaceText forStderr();

  /// The full account of one finding. It quotes the source files that it can read.
  std::string finding(const LdsFinding& finding);
  /// What was left out, the coverage line and the verdict.
  [[nodiscard]] std::string conclusion(const RaceRun& run) const;

private:
  enum class Style { Bad, Doubtful, Good, Heading };

  [[nodiscard]] std::string styled(Style style, const std::string& text) const;
  std::string access(const Access& access);
  std::string quote(const SourceFrame& frame);

  bool colour;
  SourceFiles sources;
};

} // namespace ldsrace::report
