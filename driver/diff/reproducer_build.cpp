// The kernel is compiled without the device libraries, as FuzzX's own runner compiles it. They join
// at the link, if the kernel needs them.
#include "driver/diff/reproducer_build.h"

#include "driver/conclude.h"
#include "driver/diff/sides.h"
#include "driver/scratch_folder.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <fstream>
#include <iostream>
#include <sstream>

namespace ldsrace::diff {
namespace {

namespace fs = std::filesystem;

class ReproducerBuild {
public:
  ReproducerBuild(const driver::Compilation& compilation, std::string processor, std::string output)
      : compilation(compilation), processor(std::move(processor)), output(std::move(output)),
        source(compilation.sources.front()), object(this->output + ".o") {
    clang = {clangBehindCompiler(),      "--target=amdgcn-amd-amdhsa",
             "-mcpu=" + this->processor, "-nogpulib",
             "-Qunused-arguments",       "-Wno-override-module",
             "-fno-crash-diagnostics"};
  }

  bool compile(const std::string& text) {
    // Clang is given the text as we read it, without a byte-order mark.
    fs::path copy = fs::path(output + ".source") / source.filename();
    fs::create_directory(copy.parent_path());
    driver::writeScratchFile(copy, text);
    bool isCompiled =
        succeeds({clang,
                  compilation.ownFlags,
                  compilation.userFlags,
                  {"-I", fs::absolute(source).parent_path(), "-c", copy, "-o", object}});
    bool hasCrashed = said("error in backend") || said("PLEASE submit a bug report") ||
                      said("frontend command failed");
    return conclude(isCompiled,
                    hasCrashed ? "the compiler itself crashed" : "the compiler refused it");
  }

  bool link() {
    driver::Flags files = {object, "-o", output};
    bool isLinked = succeeds({clang, files});
    if (!isLinked && said("undefined"))
      isLinked = succeeds({clang, files, deviceLibraries(), {"-Wl,--no-undefined"}});
    return conclude(isLinked, said("undefined")
                                  ? "it needs a symbol that the device libraries do not have"
                                  : "the linker refused it");
  }

private:
  bool succeeds(std::initializer_list<driver::Flags> parts) {
    driver::Command command = {.logFile = output + ".messages"};
    for (const driver::Flags& part : parts)
      llvm::append_range(command.words, part);
    fs::remove(command.logFile);
    int status = driver::runProcess(command).returnCode;
    messages = (std::ostringstream() << std::ifstream(command.logFile).rdbuf()).str();
    return status == 0;
  }

  [[nodiscard]] bool said(llvm::StringRef words) const {
    return llvm::StringRef(messages).contains(words);
  }

  [[nodiscard]] bool conclude(bool hasSucceeded, const char* cause) const {
    std::cerr << messages;
    if (!hasSucceeded)
      driver::printError(fmt::format("the build of {} failed, with '{}': {}", source.string(),
                                     llvm::join(compilation.userFlags, " "), cause));
    return hasSucceeded;
  }

  /// hipcc builds only HIP, so it is asked for its clang. A clang names itself.
  std::string clangBehindCompiler() {
    succeeds({{compilation.compiler, "--offload-arch=gfx950", "-print-prog-name=clang"}});
    for (llvm::StringRef line : llvm::split(messages, '\n'))
      if (std::error_code ignored;
          line.starts_with('/') && fs::is_regular_file(line.str(), ignored))
        return line.str();
    return compilation.compiler;
  }

  /// Those that the compiler gives to HIP, and beside them OpenCL's, which has `printf`.
  driver::Flags deviceLibraries() {
    succeeds({{compilation.compiler, "--offload-arch=" + processor, "--cuda-device-only", "-###",
               "-x", "hip", "-c", "/dev/null"}});
    driver::Flags libraries;
    for (fs::path word : wordsOf(messages)) {
      if (word.extension() == ".bc" && fs::exists(word))
        libraries.insert(libraries.end(), {"-Xlinker", word});
      if (word.filename() == "ocml.bc" && fs::exists(word.replace_filename("opencl.bc")))
        libraries.insert(libraries.end(), {"-Xlinker", word});
    }
    return libraries;
  }

  const driver::Compilation& compilation;
  const std::string processor, output;
  const fs::path source, object;
  driver::Flags clang;
  /// Of the last command.
  std::string messages;
};

} // namespace

bool buildReproducer(const driver::Compilation& compilation, const std::string& text,
                     const std::string& processor, const std::string& output) {
  ReproducerBuild build(compilation, processor, output);
  return build.compile(text) && build.link();
}

} // namespace ldsrace::diff
