#include "driver/checked_run.h"

#include "driver/conclude.h"
#include "driver/gpu.h"
#include "driver/installation.h"
#include "driver/simulator_log.h"
#include "report/race_check.h"
#include "report/race_text.h"
#include "runtime/results/summary.h"
#include "simulator/environment.h"

#include <fmt/format.h>

namespace ldsrace::driver {
namespace {

namespace fs = std::filesystem;

/// The device writes findings straight into a journal, and a GPU can only map files that are
/// memory.
constexpr const char* journalParent = "/dev/shm";

std::string prependedTo(const char* variable, const std::string& entries) {
  const char* old = std::getenv(variable);
  return old != nullptr && *old != '\0' ? entries + ":" + old : entries;
}

/// The paths go through a link in `scratch`, since LD_PRELOAD cannot hold one with a space. They
/// are absolute so that they win over a program's RPATH.
std::string preloadList(const fs::path& scratch, bool simulated) {
  fs::path folder = scratch / "lib";
  fs::create_directory_symlink(libraryFolder(), folder);
  std::string list = folder / runtimePath().filename();
  return simulated
             ? fmt::format("{0}:{1}/libamdhip64.so.6:{1}/libamdhip64.so.7", list, folder.string())
             : list;
}

void addJournals(runtime::Summary& summary, const fs::path& folder) {
  for (const fs::path& path : fs::directory_iterator(folder)) {
    try {
      summary.add(runtime::Journal::read(path));
    } catch (const std::exception& error) {
      summary.addGap({"journal_unreadable", error.what()});
    }
  }
}

void print(const report::RaceRun& run) {
  report::RaceText text = report::RaceText::forStderr();
  for (const report::LdsFinding& finding : run.findings)
    if (!finding.suppression)
      std::fputs(text.finding(finding).c_str(), stderr);
  std::fputs(text.conclusion(run).c_str(), stderr);
}

} // namespace

PreparedRun::PreparedRun(const std::vector<std::string>& words, const RunOptions& options)
    : isSimulated(options.device == "sim" || (options.device == "auto" && !hasGpu())),
      scratch(journalParent) {
  fs::create_directory(journalFolder());
  command = {words,
             {{"LD_PRELOAD", prependedTo("LD_PRELOAD", preloadList(folder(), isSimulated))},
              {runtime::journalFolderVariable, journalFolder()}},
             options.timeoutSeconds};
  if (options.seed) { // It comes last, and so wins.
    const char* own = std::getenv(runtime::optionsVariable);
    command.environment[runtime::optionsVariable] =
        fmt::format("{}:seed={}", own != nullptr ? own : "", uint32_t(*options.seed));
  }
  if (!isSimulated)
    return;
  if (options.delaysLoads)
    command.environment[sim::environment::lateLoads] = "1";
  command.environment["LD_LIBRARY_PATH"] = prependedTo("LD_LIBRARY_PATH", libraryFolder());
  command.environment[sim::environment::eventLog] = simulatorLog();
  command.environment[sim::environment::observe] = "1";
  if (options.seed)
    command.environment[sim::environment::seed] = std::to_string(*options.seed);
}

bool PreparedRun::canStart() const { return isSimulated || hasGpu(); }

report::Gap PreparedRun::noGpu() {
  return {"no_gpu", "there is no AMD GPU: /dev/kfd cannot be opened"};
}

std::vector<report::Gap> gapsOfEnd(const ProcessEnd& end, const RunOptions& options) {
  std::vector<report::Gap> gaps;
  if (end.timedOut)
    gaps.push_back({report::timeoutCode,
                    fmt::format("the program timed out after {} s", *options.timeoutSeconds)});
  else if (end.interrupted)
    gaps.push_back({"interrupted", "the run was interrupted"});
  else if (std::optional<report::Gap> gap = report::gapOfReturnCode(end.returnCode))
    gaps.push_back(std::move(*gap));
  if (end.leftProcesses)
    gaps.push_back(
        {"processes_left", "the program left processes running, which may launch more kernels"});
  return gaps;
}

std::optional<report::RaceRun> runChecked(const std::vector<std::string>& words,
                                          const RunOptions& options, report::Report& report) {
  runtime::Options runtimeOptions;
  try {
    runtimeOptions = runtime::Options::fromEnvironment();
  } catch (const std::invalid_argument& error) {
    printError(error.what());
    return std::nullopt;
  }
  runtime::Summary summary(runtimeOptions);

  PreparedRun prepared(words, options);
  bool simulated = prepared.isSimulated;
  std::optional<ProcessEnd> end;
  if (prepared.canStart()) {
    try {
      end = runProcess(prepared.command);
    } catch (const std::system_error& error) {
      printError(error.what());
      return std::nullopt;
    }
  } else {
    summary.addGap(PreparedRun::noGpu());
  }

  addJournals(summary, prepared.journalFolder());
  SimulatorLog log = SimulatorLog::read(prepared.simulatorLog());
  for (const report::LdsFinding& finding : log.findings)
    summary.addFinding(finding);
  report::RaceRun run = summary.result();
  log.completeCoverage(run);
  if (end && !summary.hasHalted())
    for (report::Gap& gap : gapsOfEnd(*end, options))
      run.addGap(std::move(gap));
  if (options.printsStatistics && simulated)
    std::fputs(fmt::format("wave-instructions: {}\nkernel-seconds: {:.6f}\n", log.waveInstructions,
                           log.kernelSeconds)
                   .c_str(),
               stderr);
  print(run);
  report::addRaceCheck(report, run, end ? std::optional(end->returnCode) : std::nullopt,
                       {{"command", fmt::format("{}", fmt::join(words, " "))},
                        {"device", simulated ? "sim" : "gpu"},
                        {"tool", "ldsrace " LDSRACE_VERSION}});
  return run;
}

} // namespace ldsrace::driver
