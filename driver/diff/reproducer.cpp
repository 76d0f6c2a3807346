// A reproducer runs as in FuzzX's own runner: one thread for each input word, in blocks of 256,
// with `out` zeroed. The host program is that of `ldsrace launch`.
#include "driver/diff/reproducer_build.h"
#include "driver/diff/reproducer_file.h"
#include "driver/diff/subject.h"
#include "driver/launch/launch_command.h"
#include "report/input/document.h"
#include "simulator/environment.h"

#include <fmt/format.h>

#include <fstream>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace ldsrace::diff {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t blockThreads = 256;
constexpr uint64_t mostSourceMib = 256;

/// HIP's default is 1,024 bytes and its limit just under 128 KiB, part of which a kernel's fixed
/// frame may need.
constexpr uint32_t dynamicStackBytes = 64 * 1024;

class Reproducer : public Subject {
public:
  explicit Reproducer(const DiffOptions& options) : options(options) {
    for (const std::string& source : options.sources) {
      if (source.empty())
        continue;
      ReproducerFile read = parseReproducer(textOf(source), source, options.inputs.empty());
      if (!file.inputs.empty() && !read.inputs.empty() && read.inputs != file.inputs)
        throw std::invalid_argument(
            "the two sources have different RUN-INPUTS: choose with --inputs");
      if (file.inputs.empty())
        file = std::move(read);
    }
    if (!options.inputs.empty())
      file.inputs = parseInputs(options.inputs, "--inputs");
    usesDefaultInputs = file.inputs.empty();
    if (usesDefaultInputs)
      file.inputs = defaultInputs();
    if (!file.ownProcessor.empty() && file.ownProcessor != "gfx950" &&
        file.ownProcessor != "gfx942")
      throw std::invalid_argument(fmt::format("{} is for {}, and only gfx950 and gfx942 can be run",
                                              options.sources[0], file.ownProcessor));
    driver::writeScratchFile(
        inputFile(), {reinterpret_cast<const char*>(file.inputs.data()), size_t(bufferBytes())});
  }

  [[nodiscard]] bool compile(const driver::Compilation& compilation,
                             const std::string& output) const override {
    return buildReproducer(compilation, textOf(compilation.sources.front()), file.processor,
                           output);
  }

  /// Stops at the first kernel that does not agree.
  Comparison compare(Both<Program>& programs, const Both<std::string>& products,
                     ComparisonRules rules) override {
    rules.runsToEnd = true;
    // A kernel that writes nothing may only have been given the wrong inputs.
    rules.allowsNoWrites = !usesDefaultInputs;
    Both<std::vector<std::string>> kernels = {kernelsToRun(0, products[0]),
                                              kernelsToRun(1, products[1])};
    if (kernels[0].size() + kernels[1].size() > 2 && kernels[0] != kernels[1])
      throw std::invalid_argument("the two builds have several kernels, and not the same ones");
    outputs.clear();
    Comparison all;
    for (auto [first, second] : llvm::zip(kernels[0], kernels[1])) {
      programs[0].words = commandFor(0, products[0], first);
      programs[1].words = commandFor(1, products[1], second);
      Comparison next = compareRepeatedly(programs, rules);
      outputs.push_back({first, {wordsIn(outputFile(0)), wordsIn(outputFile(1))}});
      for (int side : {0, 1})
        next.runs[side].addWorkOf(all.runs[side]);
      all = std::move(next);
      if (!all.agrees() || !all.gapsAndRefusals().empty())
        break;
    }
    if (usesDefaultInputs)
      all.notes.push_back(
          fmt::format("there is no RUN-INPUTS line and no --inputs, so {} default words were used",
                      file.inputs.size()));
    if (hasRaisedStack)
      all.notes.push_back(fmt::format("a kernel's stack has no fixed size, and was given {} bytes; "
                                      "it may overflow HIP's default of 1024",
                                      dynamicStackBytes));
    return all;
  }

  [[nodiscard]] std::string listing(const Comparison& comparison) const override {
    std::string text;
    if (comparison.mismatch || comparison.agrees())
      for (const Outputs& ofKernel : outputs)
        text += (outputs.size() > 1 ? "kernel=" + ofKernel.kernel + "\n" : "") +
                listingOf(ofKernel.words,
                          comparison.mismatch &&
                              (outputs.size() == 1 ||
                               comparison.mismatch->writer[0].kernel == ofKernel.kernel));
    return text;
  }

private:
  struct Outputs {
    std::string kernel;
    Both<std::vector<uint32_t>> words;
  };

  Comparison compareRepeatedly(Both<Program> programs, const ComparisonRules& rules) const {
    // Many reproducers let all threads run, which a GPU's whole pages allow.
    for (Program& program : programs)
      program.environment[sim::environment::padding] = "65536";
    for (uint32_t round = 1;; ++round) {
      for (int side : {0, 1})
        fs::remove(outputFile(side));
      Comparison comparison = diff::compare(programs, rules);
      if (!comparison.agrees() || round == file.repeats)
        return comparison;
      for (Program& program : programs)
        program.options.seed = program.options.seed.value_or(0) + 1;
    }
  }

  [[nodiscard]] std::string listingOf(const Both<std::vector<uint32_t>>& words, bool differ) const {
    if (words[0].empty() || words[1].empty())
      return "";
    Both<std::string> keys = {"A", "B"};
    if (options.choosesNoWays())
      keys = {"O0", optimisedLevel(options.commonFlags).substr(1)};
    std::string text;
    bool isAlone = file.inputs.size() == 1;
    for (auto [index, input, a, b] : llvm::enumerate(file.inputs, words[0], words[1]))
      text += fmt::format("{0}input={2:#010x}{1}{3}={4:#010x}{1}{5}={6:#010x}{1}mismatch={7}\n",
                          isAlone ? "" : fmt::format("[{}] ", index), isAlone ? '\n' : ' ', input,
                          keys[0], a, keys[1], b, differ && (isAlone || a != b));
    return isAlone ? text : text + fmt::format("any_mismatch={}\n", differ);
  }

  static std::string textOf(const fs::path& source) try {
    return report::readText(source, mostSourceMib);
  } catch (const report::InputError& error) {
    throw std::invalid_argument(error.what());
  }

  [[nodiscard]] std::streamsize bufferBytes() const { return std::ssize(file.inputs) * 4; }
  [[nodiscard]] fs::path inputFile() const { return scratch.path() / "input"; }
  [[nodiscard]] fs::path folderOf(int side) const { return scratch.path() / std::to_string(side); }
  [[nodiscard]] fs::path outputFile(int side) const { return folderOf(side) / "output"; }

  /// Empty unless the file is whole.
  [[nodiscard]] std::vector<uint32_t> wordsIn(const fs::path& path) const {
    std::vector<uint32_t> words(file.inputs.size());
    if (!std::ifstream(path).read(reinterpret_cast<char*>(words.data()), bufferBytes()))
      words.clear();
    return words;
  }

  [[nodiscard]] std::vector<std::string> kernelsToRun(int side, const std::string& object) const
      try {
    std::vector<std::string> names = driver::kernelNamesIn(object);
    std::ranges::sort(names);
    return llvm::is_contained(names, "fuzz_kernel") ? std::vector<std::string>{"fuzz_kernel"}
                                                    : names;
  } catch (const std::invalid_argument&) {
    throw std::invalid_argument(options.sources[options.sources[1].empty() ? 0 : side] +
                                " must have one kernel or more, for gfx950 or gfx942");
  }

  [[nodiscard]] bool takesBuffer(const driver::Parameter& parameter) const {
    return parameter.isPointer || file.bufferPointers.contains(parameter.name);
  }

  /// A pointer of 16 bytes is a buffer resource. A wider one is an offset and then a resource,
  /// which is how LLVM loads a `ptr addrspace(7)`.
  [[nodiscard]] std::string pointerTo(const std::string& buffer, uint32_t bytes) const {
    constexpr uint32_t formatOfWords = 0x20000;
    std::string resource = fmt::format("{},u32:{},u32:{}", buffer, bufferBytes(), formatOfWords);
    return bytes == 8    ? buffer
           : bytes == 16 ? "packed:" + resource
                         : "packed:u32:0," + resource + ",u32:0,u64:0";
  }

  /// A number gets `n`, and a wider value the input words.
  [[nodiscard]] std::string valueFor(uint32_t bytes) const {
    if (bytes <= 8 && std::has_single_bit(bytes))
      return std::to_string(file.inputs.size() & llvm::maxUIntN(8 * bytes));
    std::string value(bytes, 0);
    for (auto [index, byte] : llvm::enumerate(value))
      byte = reinterpret_cast<const char*>(file.inputs.data())[index % bufferBytes()];
    fs::path path = scratch.path() / fmt::format("value-{}", bytes);
    driver::writeScratchFile(path, value);
    return "file:" + path.string();
  }

  /// The first pointer is `in` and the second `out`. A lone one is `out`, and is `in` as well if
  /// the inputs are the default.
  std::vector<std::string> commandFor(int side, const std::string& object,
                                      const std::string& name) {
    fs::create_directory(folderOf(side));
    driver::LaunchRequest request = {.object = object, .kernel = name};
    driver::LaunchableKernel kernel = driver::findLaunchableKernel(request, folderOf(side));
    request.block = kernel.requiredBlock.value_or(driver::Dimensions{blockThreads, 1, 1});
    request.grid = {
        {static_cast<uint32_t>(llvm::divideCeil(file.inputs.size(), (*request.block)[0])), 1, 1}};
    request.stackBytes = kernel.usesDynamicStack ? dynamicStackBytes : 0;
    hasRaisedStack |= kernel.usesDynamicStack;

    auto buffers = llvm::count_if(kernel.parameters, [&](auto& p) { return takesBuffer(p); });
    bool lacksInput = buffers > 1 || usesDefaultInputs;
    for (auto [index, parameter] : llvm::enumerate(kernel.parameters)) {
      std::string position = std::to_string(index);
      if (!takesBuffer(parameter)) {
        request.arguments.push_back({position, valueFor(parameter.size)});
        continue;
      }
      bool isInput = std::exchange(lacksInput, false);
      request.arguments.push_back(
          {position, pointerTo(isInput ? "file:" + inputFile().string()
                                       : fmt::format("zeros:{}B", bufferBytes()),
                               parameter.size)});
      if (request.outputs.empty() && (!isInput || buffers == 1))
        request.outputs.push_back({position, outputFile(side)});
    }
    return driver::launchHostCommand(request, {}, folderOf(side));
  }

  const DiffOptions& options;
  ReproducerFile file;
  bool usesDefaultInputs = false, hasRaisedStack = false;
  /// Of the last comparison.
  std::vector<Outputs> outputs;
  driver::ScratchFolder scratch;
};

} // namespace

std::unique_ptr<Subject> readReproducer(const DiffOptions& options) {
  return std::make_unique<Reproducer>(options);
}

} // namespace ldsrace::diff
