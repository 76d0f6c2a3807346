// `ldsrace opcodes`: which instructions of some code objects the simulator cannot run.
#include "driver/command.h"
#include "driver/conclude.h"
#include "isa/code_object.h"
#include "isa/error.h"
#include "simulator/module.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <llvm/Support/MemoryBuffer.h>

namespace ldsrace::driver {

/// Prints a line for each cause, and returns how many instructions have one.
static llvm::Expected<uint64_t> listUnsupported(const std::string& path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file)
    return llvm::createFileError(path, file.getError());
  auto images = isa::findImages((*file)->getBuffer());
  if (!images)
    return llvm::createFileError(path, images.takeError());

  std::map<std::string, uint64_t> counts;
  bool anyRunnable = false;
  for (const isa::Image& image : *images) {
    auto object = isa::CodeObject::open(image);
    if (!object)
      return llvm::createFileError(path, object.takeError());
    if (!sim::Module::supports(object->target()))
      continue;
    anyRunnable = true;
    sim::AddressSpace memory;
    auto module = sim::Module::load(memory, image.bytes);
    if (!module)
      return llvm::createFileError(path, module.takeError());
    for (const auto& [cause, count] : (*module)->findUnsupportedInstructions())
      counts[cause] += count;
  }
  if (!anyRunnable)
    return isa::failure(path + ": it has no code for a processor that the simulator knows");

  uint64_t total = 0;
  for (const auto& [cause, count] : counts) {
    fmt::print("{}: {} ({})\n", path, cause, count);
    total += count;
  }
  return total;
}

Action defineOpcodes(CLI::App& command) {
  command.description("List the instructions in code objects that the simulator cannot run");
  command.footer("For example:\n  ldsrace opcodes libkernels.so");
  auto paths = std::make_shared<std::vector<std::string>>();
  command.add_option("FILE", *paths, "Code objects, bundles, executables or libraries")->required();
  return [paths](const TrailingArguments&) {
    uint64_t total = 0;
    for (const std::string& path : *paths) {
      llvm::Expected<uint64_t> count = listUnsupported(path);
      if (!count) {
        printError(llvm::toString(count.takeError()));
        return ExitStatus::BadUsage;
      }
      total += *count;
    }
    fmt::print("files: {}, instructions that cannot run: {}\n", paths->size(), total);
    return total == 0 ? ExitStatus::Pass : ExitStatus::NoVerdict;
  };
}

} // namespace ldsrace::driver
