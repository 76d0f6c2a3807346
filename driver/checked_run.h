// Runs a program under the race check, on a GPU or on the simulator.
#pragma once

#include "driver/process.h"
#include "driver/scratch_folder.h"
#include "report/race_run.h"
#include "report/report.h"

namespace ldsrace::driver {

struct RunOptions {
  std::string device = "auto";
  bool printsStatistics = false;
  std::optional<uint64_t> seed;
  std::optional<double> timeoutSeconds;
  std::string reportPath;
  bool delaysLoads = false; ///< On the simulator, each load then arrives only at its wait.
};

/// A program's command with the host runtime preloaded, and the folder that it reports to.
class PreparedRun {
public:
  PreparedRun(const std::vector<std::string>& words, const RunOptions& options);

  /// If not, `noGpu` says why.
  [[nodiscard]] bool canStart() const;
  static report::Gap noGpu();

  [[nodiscard]] const std::filesystem::path& folder() const { return scratch.path(); }
  [[nodiscard]] std::filesystem::path journalFolder() const { return folder() / "journals"; }
  [[nodiscard]] std::filesystem::path simulatorLog() const { return folder() / "simulator.log"; }

  const bool isSimulated;
  Command command;

private:
  ScratchFolder scratch;
};

/// What the way in which a program ended leaves in doubt.
std::vector<report::Gap> gapsOfEnd(const ProcessEnd& end, const RunOptions& options);

/// Prints the findings and the coverage line, and adds the check to `report`. Returns nothing,
/// after a message, if the run could not be started.
[[nodiscard]] std::optional<report::RaceRun> runChecked(const std::vector<std::string>& words,
                                                        const RunOptions& options,
                                                        report::Report& report);

} // namespace ldsrace::driver
