// ldsrace diff

#include "driver/conclude.h"
#include "driver/diff/second_opinions.h"
#include "driver/diff/verdict.h"
#include "driver/shared_options.h"
#include "driver/waitcheck/waitcheck_command.h"

#include <CLI/CLI.hpp>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace ldsrace::diff {
namespace {

using driver::ExitStatus;

class WholeProgram : public Subject {
public:
  explicit WholeProgram(const DiffOptions& options)
      : arguments(wordsOf(options.programArguments)) {}

  [[nodiscard]] bool compile(const driver::Compilation& compilation,
                             const std::string& output) const override {
    return driver::compile(compilation, output);
  }

  Comparison compare(Both<Program>& programs, const Both<std::string>& products,
                     ComparisonRules rules) override {
    for (int side : {0, 1}) {
      programs[side].words = {products[side]};
      llvm::append_range(programs[side].words, arguments);
    }
    return diff::compare(programs, rules);
  }

private:
  std::vector<std::string> arguments;
};

ExitStatus runDiff(const DiffOptions& options) {
  checkOptions(options);
  std::unique_ptr<Subject> subject =
      options.isReproducer() ? readReproducer(options) : std::make_unique<WholeProgram>(options);
  std::optional<Trial> real;
  if (options.arithmetic == Arithmetic::Real)
    real.emplace(options, *subject, Arithmetic::Real);
  Comparison comparison = real ? real->compare() : compareUnderFpsan(options, *subject);

  llvm::outs() << subject->listing(comparison);
  llvm::outs().flush();
  report::Report report = reportOf(comparison);
  // A missing wait or a dead EXEC mask is often the cause.
  if (comparison.mismatch && real && !options.comparesPlugin &&
      !comparison.mismatch->difference.roundingError)
    report.checks.push_back(
        driver::checkWaits({real->products.begin(), std::ranges::unique(real->products).begin()}));
  llvm::errs() << textOf(comparison);
  return driver::conclude(report, options.run.reportPath);
}

void defineWays(CLI::App& command, DiffOptions& options) {
  const std::string group = "The two ways (by default, -O0 against -O2)";
  for (int side : {0, 1}) {
    std::string suffix = side == 0 ? "-a" : "-b", which = side == 0 ? "the first " : "the second ";
    command
        .add_option("--flags" + suffix, options.flags[side], "More flags for " + which + "build")
        ->type_name("FLAGS")
        ->group(group);
    command
        .add_option("--compiler" + suffix, options.compilers[side],
                    "The hipcc for " + which + "build")
        ->type_name("PATH")
        ->group(group);
    command
        .add_option("--seed" + suffix, options.seeds[side],
                    "The simulator's schedule for " + which + "run")
        ->type_name("N")
        ->group(group);
  }
  command.add_flag("--plugin", options.comparesPlugin, "Build the second with the race check")
      ->group(group);
}

} // namespace
} // namespace ldsrace::diff

ldsrace::driver::Action ldsrace::driver::defineDiff(CLI::App& command) {
  using namespace diff;
  command.description("Build and run in two ways, and compare what the kernels wrote");
  command.footer("Flags for both builds follow --. For example:\n"
                 "  ldsrace diff app.hip -- -Iinclude\n"
                 "  ldsrace diff app.hip --flags-b=-ffast-math --fpsan\n"
                 "  ldsrace diff serial.hip tree.hip --fpsan\n"
                 "  ldsrace diff reduced.ll");
  auto options = std::make_shared<DiffOptions>();
  command
      .add_option("SOURCE", options->sources[0], "A HIP program, or a kernel in a .ll or .s file")
      ->required()
      ->check(CLI::ExistingFile);
  command.add_option("OTHER", options->sources[1], "A second source that should compute the same")
      ->check(CLI::ExistingFile);
  defineWays(command, *options);
  auto variant = std::make_shared<std::string>();
  command
      .add_flag("--fpsan{scrambled}", *variant,
                "Compare floats exactly, whatever their order; or --fpsan=algebraic")
      ->check(CLI::IsMember({"scrambled", "algebraic"}).description(""))
      ->excludes("--plugin");
  command.add_flag("--results-only", options->comparesOnlyResults,
                   "Compare only what the programs end with, and not each launch");
  command.add_option("--args", options->programArguments, "The program's arguments")
      ->type_name("WORDS");
  command
      .add_option("--inputs", options->inputs, "A kernel's input words, in place of its RUN-INPUTS")
      ->type_name("WORDS");
  defineRunOptions(command, options->run);
  command.remove_option(command.get_option("--stats"));

  return [options, variant](const TrailingArguments& flags) {
    options->commonFlags = flags;
    if (!variant->empty())
      options->arithmetic = *variant == "algebraic" ? Arithmetic::Algebraic : Arithmetic::Scrambled;
    try {
      return runDiff(*options);
    } catch (const std::invalid_argument& error) {
      printError(error.what());
    } catch (const BuildFailed&) { // NOLINT(bugprone-empty-catch): the build has said why.
    }
    return ExitStatus::BadUsage;
  };
}
