// A suppression file: one `type:pattern` on each line, as ThreadSanitizer has it.
#pragma once

#include "report/race_run.h"

namespace ldsrace::runtime {

class Suppressions {
public:
  /// Throws std::invalid_argument, naming the file and the line.
  static Suppressions load(const std::string& path);
  static Suppressions parse(std::string_view text, const std::string& path);

  /// The first rule that matches, as it was written.
  [[nodiscard]] std::optional<std::string> match(const report::LdsFinding& finding) const;

private:
  struct Rule {
    std::string text;
    bool forRaces = true;
    bool topFrameOnly = false;
    std::string pattern;
    std::optional<uint32_t> line;

    [[nodiscard]] bool matches(const report::SourceFrame& frame) const;
    [[nodiscard]] bool matches(const report::LdsFinding& finding) const;
  };

  std::vector<Rule> rules;
};

} // namespace ldsrace::runtime
