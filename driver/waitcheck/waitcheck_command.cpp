// ldsrace waitcheck

#include "driver/waitcheck/waitcheck_command.h"

#include "driver/conclude.h"
#include "driver/launch/request.h"
#include "driver/output_file.h"
#include "driver/process.h"
#include "driver/shared_options.h"
#include "driver/waitcheck/json_lines.h"
#include "driver/waitcheck/report_output.h"
#include "driver/waitcheck/scan.h"
#include "driver/waitcheck/text_output.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Error.h>

#include <set>
#include <thread>

namespace ldsrace::driver {
namespace {

struct WaitcheckOptions {
  std::vector<std::string> paths;
  ScanOptions scan;
  bool isSummaryOnly = false;
  bool showsProgress = llvm::errs().is_displayed();
  std::string reportPath;
  std::string jsonLinesPath;
};

/// Draws on stderr, and wipes the line when it goes.
class ProgressBar {
public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (shown >= 0)
      llvm::errs() << "\r\x1b[K";
  }

  void show(double fraction) {
    constexpr int width = 40;
    int percent = static_cast<int>(std::lround(100 * fraction));
    if (std::exchange(shown, percent) != percent)
      llvm::errs() << fmt::format("\r[{:<{}}] {:3}%", std::string(width * percent / 100, '#'),
                                  width, percent);
  }

private:
  int shown = -1;
};

std::vector<FileScan> scan(const WaitcheckOptions& options) {
  ProgressBar bar;
  ScanOptions settings = options.scan;
  settings.shouldStop = wasInterrupted;
  settings.wantsDigests = !options.reportPath.empty();
  if (!options.jsonLinesPath.empty())
    settings.maxListed = SIZE_MAX;
  else if (options.isSummaryOnly && options.reportPath.empty())
    settings.maxListed = 0;
  if (options.showsProgress)
    settings.showProgress = [&](double fraction) { bar.show(fraction); };
  return scanForMissingWaits(options.paths, settings);
}

/// Says so if the paths and selection led to no code, or a named kernel is not among it.
bool findsAllThatWasAskedFor(llvm::ArrayRef<FileScan> files, const WaitcheckOptions& options) {
  std::vector<std::string> missing = options.scan.kernelNames;
  bool foundAny = false;
  for (const FileScan& file : files) {
    foundAny |= !file.errors.empty();
    for (const ObjectScan& object : file.objects)
      for (const RoutineScan& routine : object.routines) {
        foundAny = true;
        std::erase_if(missing,
                      [&](const std::string& name) { return isNamed(routine.name, name); });
      }
  }
  for (const std::string& name : missing)
    printError("no kernel is named '" + name + "'");
  if (!foundAny && missing.empty())
    printError("no kernel to check in " + llvm::join(options.paths, ", "));
  return foundAny && missing.empty();
}

report::Report toReport(llvm::ArrayRef<FileScan> files, report::Check check) {
  report::Report report;
  for (const FileScan& file : llvm::reverse(files))
    for (const ObjectScan& object : llvm::reverse(file.objects))
      if (object.isSupported)
        report.target = object.target;
  // Copies of one object are one entry.
  std::set<std::tuple<std::string, uint64_t, uint64_t, std::string>> seen;
  for (const auto& [identity, outcome] : check.kernelResults)
    if (seen.emplace(*identity.codeObjectSha256, *identity.codeObjectIndex, *identity.entryOffset,
                     identity.name)
            .second)
      report.worklist.push_back({identity, 1, "kernel_list"});
  report.checks.push_back(std::move(check));
  return report;
}

bool saveJsonLines(llvm::ArrayRef<FileScan> files, const std::string& path) {
  llvm::Error error =
      writeOutput(path, [&](llvm::raw_ostream& out) { writeJsonLines(files, out); });
  if (!error)
    return true;
  printError("cannot write the diagnostics: " + llvm::toString(std::move(error)));
  return false;
}

ExitStatus waitcheck(const WaitcheckOptions& options) {
  deferFirstInterrupt();
  std::vector<FileScan> files = scan(options);
  bool isCutShort = wasInterrupted();
  if (isCutShort)
    printError("interrupted: these are the results of the files that were begun");
  printFindings(files, options.isSummaryOnly ? 0 : options.scan.maxListed, llvm::outs());
  bool isUsable = (isCutShort || findsAllThatWasAskedFor(files, options)) &&
                  llvm::all_of(files, [](const FileScan& file) { return file.errors.empty(); });
  if (options.scan.onlyListsKernels) {
    printKernels(files, llvm::outs());
    return isUsable && !isCutShort ? ExitStatus::Pass : ExitStatus::BadUsage;
  }
  printCounts(files, llvm::outs());
  if (!options.jsonLinesPath.empty())
    isUsable &= saveJsonLines(files, options.jsonLinesPath);
  report::Check check = toCheck(files, options.reportPath.empty() ? 0 : options.scan.maxListed);
  if (isCutShort || (!isUsable && check.outcome.state == report::State::Ran)) {
    check.outcome.state = report::State::Error;
    check.outcome.verdict = report::Verdict::Error;
    check.outcome.reason =
        isCutShort ? "interrupted: not all files were checked" : "worklist_not_fully_checked";
  }
  ExitStatus status = conclude(toReport(files, std::move(check)), options.reportPath);
  return isUsable ? status : ExitStatus::BadUsage;
}

Dimensions parseShape(const std::string& text) try {
  Dimensions shape = parseDimensions(text, "--workgroup-size");
  if (waitcheck::Workgroup::threadsIn(shape) > waitcheck::Workgroup::maxThreads)
    throw std::invalid_argument("--workgroup-size: a workgroup has at most 1024 threads");
  return shape;
} catch (const std::invalid_argument& error) {
  throw CLI::ValidationError(error.what());
}

unsigned coreCount() { return std::max(std::thread::hardware_concurrency(), 1U); }

} // namespace

report::Check checkWaits(const std::vector<std::string>& paths,
                         std::span<const report::KernelCoverage> launched) {
  std::map<std::string, std::optional<Dimensions>> shapes;
  for (const report::KernelCoverage& kernel : launched)
    if (auto& shape = shapes.try_emplace(kernel.kernel, kernel.shape).first->second;
        shape != kernel.shape)
      shape.reset();
  ScanOptions options{.jobs = coreCount(),
                      .leavesOutUndecidedLoads = true,
                      .shapeOf =
                          [&](const std::string& name) {
                            return shapes.contains(name) ? shapes.at(name) : std::nullopt;
                          },
                      .skipsUnsupported = true,
                      .wantsDigests = true};
  std::vector<FileScan> files = scanForMissingWaits(paths, options);
  printFindings(files, options.maxListed, llvm::errs());
  printCounts(files, llvm::errs());
  return toCheck(files, options.maxListed);
}

Action defineWaitcheck(CLI::App& command) {
  command.description("Find missing s_waitcnt instructions, without running anything");
  command.footer("For example:\n  ldsrace waitcheck -j 8 libkernels.so kernel.s objects/");
  auto options = std::make_shared<WaitcheckOptions>();
  ScanOptions& scan = options->scan;
  scan.jobs = coreCount();
  command
      .add_option("PATH", options->paths,
                  "Code objects, bundles, executables, libraries, assembly files or directories")
      ->required();
  command.add_option("-j,--jobs", scan.jobs, "Threads to use; one for each core by default")
      ->check(CLI::Range(1, 1024));
  command.add_option("--target", scan.target, "Check only code for this processor")
      ->check(CLI::IsMember({"gfx950", "gfx942", "gfx90a"}));
  command.add_option("--code-object-index,--index", scan.objectIndex,
                     "Check only this one of a file's code objects for each target");
  command.add_option("--kernel", scan.kernelNames, "Check only this kernel; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--kernel-entry,--entry", scan.kernelEntry,
                     "Check only the kernel at this offset in .text");
  command.add_option_function<std::string>(
      "--workgroup-size",
      [&scan](const std::string& text) {
        scan.shapeOf = [shape = parseShape(text)](const std::string&) { return shape; };
      },
      "The X[,Y[,Z]] threads that kernels are launched with, if they do not say");
  command.add_flag("--skip-unsupported", scan.skipsUnsupported,
                   "Pass over code for other processors");
  command.add_flag("--all-paths", scan.analysis.keepsInfeasiblePaths,
                   "Also report register hazards on paths that known values rule out");
  command.add_flag("--certain-only", scan.leavesOutUndecided,
                   "Count, but otherwise leave out, LDS conflicts that could not be decided");
  command.add_flag("--list-kernels", scan.onlyListsKernels, "List the kernels, and check nothing");
  command.add_option("--max-diagnostics", scan.maxListed, "Findings to list for each kernel")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  command.add_flag("--summary-only", options->isSummaryOnly, "Print counts, and list no finding");
  command.add_flag("--progress,!--no-progress", options->showsProgress,
                   "Show a progress bar; by default, on a terminal");
  defineReportOption(command, options->reportPath);
  command.add_option("--diagnostics-jsonl", options->jsonLinesPath,
                     "Write every finding in rj_waitcheck's JSON lines format");
  return [options](const TrailingArguments& more) {
    llvm::append_range(options->paths, more);
    return waitcheck(*options);
  };
}

} // namespace ldsrace::driver
