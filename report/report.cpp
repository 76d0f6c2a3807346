#include "report/report.h"

#include <algorithm>

namespace ldsrace::report {

Verdict Report::verdict() const {
  Verdict worst = checks.empty() ? Verdict::NotChecked : Verdict::Pass;
  for (const Check& check : checks)
    worst = std::max(worst, check.outcome.verdict);
  return worst;
}

} // namespace ldsrace::report
