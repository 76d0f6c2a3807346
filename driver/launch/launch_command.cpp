// ldsrace launch: checks all of its input first, then has a small host program do the launch, and
// runs that as `ldsrace run` would.
#include "driver/launch/launch_command.h"

#include "driver/checked_run.h"
#include "driver/conclude.h"
#include "driver/installation.h"
#include "driver/scratch_folder.h"
#include "driver/shared_options.h"
#include "simulator/device.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace ldsrace::driver {
namespace {

namespace fs = std::filesystem;

struct LaunchOptions {
  std::string path, kernel, grid, block, launchSpec, cacheHash;
  std::optional<uint32_t> dynamicLdsBytes;
  std::vector<std::string> arguments, outputs;
  bool usesDefaults = false;
  ArgumentOptions values;
  RunOptions run;
};

/// The command line overrides what a file says.
LaunchRequest requestOf(const LaunchOptions& options) {
  LaunchRequest request = readLaunchRequest(options.path, options.kernel, options.cacheHash);
  if (!options.kernel.empty())
    request.kernel = options.kernel;
  if (!options.grid.empty())
    request.grid = parseDimensions(options.grid, "--grid");
  if (!options.block.empty())
    request.block = parseDimensions(options.block, "--block");
  if (options.dynamicLdsBytes)
    request.dynamicLdsBytes = options.dynamicLdsBytes;
  if (!options.launchSpec.empty())
    request.signature = readLaunchSpec(options.launchSpec);
  request.usesDefaults |= options.usesDefaults;
  for (const std::string& text : options.arguments) {
    Assignment& argument = request.arguments.emplace_back(parseAssignment(text));
    if (argument.parameter.empty() && &text == &options.arguments.front())
      argument.parameter = "0";
  }
  for (const std::string& text : options.outputs)
    request.outputs.push_back(parseAssignment(text));
  return request;
}

void checkShape(const LaunchableKernel& kernel, const LaunchRequest& request) {
  auto require = [&](bool holds, const std::string& cause) {
    if (!holds)
      throw std::invalid_argument(cause + "\nThe kernel is " + kernel.signature());
  };
  require(request.grid && request.block, "both --grid and --block are needed");
  uint64_t threads = 1;
  for (int axis = 0; axis < 3; ++axis) {
    threads *= (*request.block)[axis];
    require(threads <= std::min(kernel.maxThreads, sim::device::maxThreadsPerWorkgroup),
            fmt::format("the block is too large: the kernel allows {} threads", kernel.maxThreads));
    require(
        uint64_t{(*request.grid)[axis]} * (*request.block)[axis] <= UINT32_MAX,
        "the grid is too large: it counts workgroups, and a dimension holds under 2^32 threads");
  }
  if (kernel.requiredBlock)
    require(request.block == kernel.requiredBlock,
            fmt::format("the kernel requires --block {}", fmt::join(*kernel.requiredBlock, ",")));
  uint64_t ldsBytes = kernel.staticLdsBytes + request.dynamicLdsBytes.value_or(0);
  require(ldsBytes <= sim::device::ldsBytes,
          fmt::format("{} bytes of LDS, {} of them static, are more than the {} of a workgroup",
                      ldsBytes, kernel.staticLdsBytes, sim::device::ldsBytes));
}

ExitStatus launch(const LaunchOptions& options) {
  ScratchFolder scratch;
  std::vector<std::string> words;
  try {
    words = launchHostCommand(requestOf(options), options.values, scratch.path());
  } catch (const std::invalid_argument& error) {
    printError(error.what());
    return ExitStatus::BadUsage;
  } catch (const fs::filesystem_error& error) {
    printError(error.path1().string() + ": " + error.code().message());
    return ExitStatus::BadUsage;
  }
  report::Report report;
  if (!runChecked(words, options.run, report))
    return ExitStatus::BadUsage;
  for (report::Check& check : report.checks)
    check.backend["command"] = "ldsrace launch " + options.path;
  return conclude(report, options.run.reportPath);
}

} // namespace

std::vector<std::string> launchHostCommand(LaunchRequest request, const ArgumentOptions& values,
                                           const fs::path& scratch) {
  LaunchableKernel kernel = findLaunchableKernel(request, scratch);
  if (!request.block)
    request.block = kernel.requiredBlock;
  checkShape(kernel, request);
  LaunchArguments arguments = bindArguments(kernel, request, values, scratch);

  fs::path argumentFile = scratch / "arguments.bin";
  writeScratchFile(argumentFile, llvm::toStringRef(arguments.bytes));

  std::vector<std::string> words = {libraryFolder() / "ldsrace-launch-host",
                                    kernel.codeObject,
                                    kernel.name,
                                    fmt::format("{}", fmt::join(*request.grid, " ")),
                                    fmt::format("{}", fmt::join(*request.block, " ")),
                                    std::to_string(request.dynamicLdsBytes.value_or(0)),
                                    std::to_string(request.stackBytes),
                                    argumentFile};
  for (const LaunchBuffer& buffer : arguments.buffers)
    words.insert(words.end(), {std::to_string(buffer.offset), std::to_string(buffer.bytes),
                               buffer.input, buffer.output});
  return words;
}

Action defineLaunch(CLI::App& command) {
  command.description(
      "Run one kernel that has no host program, and give a verdict on its LDS races");
  command.footer(
      "An argument is a number (7, 0.5, f16:0.5), a struct (struct:i32:1,f32:2) or a buffer:\n"
      "  zeros:[TYPE:]SIZE  fill:[TYPE:]SIZE:VALUE  iota:[TYPE:]SIZE  "
      "random:[TYPE:]SIZE[:MIN:MAX]\n"
      "  file:PATH  null\n"
      "SIZE counts elements, or bytes if it ends in B, KiB, MiB or GiB. For example:\n"
      "  ldsrace launch reduce.hsaco --kernel reduce --grid 16 --block 256 \\\n"
      "    --arg random:f32:4096 --arg zeros:f32:16 --arg 4096 --output 1=sums.bin");
  auto options = std::make_shared<LaunchOptions>();
  command
      .add_option(
          "OBJECT", options->path,
          "A code object, bundle or program; a launch file (.json); or a Triton cache or entry")
      ->required();
  command.add_option("--kernel", options->kernel, "Its name, mangled or not, if there are several")
      ->type_name("NAME");
  command.add_option("--grid", options->grid, "Workgroups in each dimension")->type_name("X,Y,Z");
  command.add_option("--block", options->block, "Threads of a workgroup in each dimension")
      ->type_name("X,Y,Z");
  command.add_option("--dynamic-lds", options->dynamicLdsBytes, "Dynamic LDS for each workgroup")
      ->type_name("BYTES");
  command
      .add_option("--arg", options->arguments,
                  "The next argument, or the one with that name or index")
      ->allow_extra_args(false)
      ->type_name("[PARAMETER=]VALUE");
  command.add_option("--output", options->outputs, "Write a buffer to a file afterwards")
      ->allow_extra_args(false)
      ->type_name("PARAMETER=FILE");
  command.add_flag("--defaults", options->usesDefaults,
                   "Make missing numbers zero, and missing pointers buffers of zeros");
  command
      .add_option("--buffer-bytes", options->values.defaultBufferBytes, "The size of those buffers")
      ->check(CLI::Range(uint64_t{1}, maxBufferBytes).description(""))
      ->type_name("BYTES")
      ->capture_default_str();
  command.add_option("--data-seed", options->values.dataSeed, "Vary the random buffers")
      ->type_name("N");
  command
      .add_option("--launch-spec", options->launchSpec,
                  "Take names and types from this JSON file's signature")
      ->type_name("FILE");
  command
      .add_option("--cache-hash", options->cacheHash,
                  "Choose a Triton cache entry by the start of its hash")
      ->type_name("PREFIX");
  defineRunOptions(command, options->run);

  return [options](const TrailingArguments& trailing) {
    if (trailing.empty())
      return launch(*options);
    printError("launch takes nothing after --: give the kernel's arguments with --arg");
    return ExitStatus::BadUsage;
  };
}

} // namespace ldsrace::driver
