// ldsrace check

#include "driver/checked_run.h"
#include "driver/compiler.h"
#include "driver/conclude.h"
#include "driver/scratch_folder.h"
#include "driver/shared_options.h"
#include "driver/waitcheck/waitcheck_command.h"

#include <CLI/CLI.hpp>

namespace ldsrace::driver {
namespace {

struct CheckOptions {
  std::vector<std::string> sources;
  std::string mode = "exact";
  RunOptions run;
};

ExitStatus check(const CheckOptions& options, const TrailingArguments& flags) {
  ScratchFolder scratch;
  std::string instrumented = scratch.path() / "instrumented";
  std::string plain = scratch.path() / "program";
  // The waits that count are those of the code without instrumentation. Its warnings would be
  // repeats.
  if (!compile({options.sources, pluginFlags(options.mode), flags}, instrumented) ||
      !compile({options.sources, {"-w"}, flags}, plain))
    return ExitStatus::BadUsage;

  report::Report report;
  RunOptions run = options.run;
  run.delaysLoads = options.mode == "perturb";
  std::optional<report::RaceRun> result = runChecked({instrumented}, run, report);
  if (!result)
    return ExitStatus::BadUsage;
  report.checks.push_back(checkWaits({plain}, result->kernels));
  return conclude(report, options.run.reportPath);
}

} // namespace

Action defineCheck(CLI::App& command) {
  command.description("Build HIP sources with the plugin, run the program and give a verdict");
  command.footer("Flags for hipcc follow --, as in:\n  ldsrace check app.hip -- -O2 -Iinclude");
  auto options = std::make_shared<CheckOptions>();
  command.add_option("SOURCE", options->sources, "The program's source files")
      ->required()
      ->check(CLI::ExistingFile);
  command
      .add_option("--mode", options->mode,
                  "exact finds every race; perturb needs no shadow, and shows values changing")
      ->check(CLI::IsMember({"exact", "perturb"}))
      ->capture_default_str();
  defineRunOptions(command, options->run);
  return [options](const TrailingArguments& flags) { return check(*options, flags); };
}

} // namespace ldsrace::driver
