// Preloaded into a program that uses HIP's module API, this runs each launch on the simulator under
// the oracle, and prints "oracle KERNEL FINDING" for each finding.
//
// Machine code does not show which plain accesses are atomic, or any ordering. A comment on the
// source line says so, as in "// oracle: atomic acquire". A fence is the s_setprio on its line.

#include "isa/source_lines.h"
#include "simulator/launch.h"
#include "test/property/oracle/happens_before.h"

#include <hip/hip_runtime_api.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

namespace ldsrace::oracle {
namespace {

const llvm::ExitOnError require("oracle: ", 2);

std::unique_ptr<llvm::MemoryBuffer> readFile(const std::string& path) {
  return require(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path)));
}

isa::Image deviceImageIn(llvm::StringRef container) {
  return require(isa::findImages(container)).at(0);
}

class Program {
public:
  Program(sim::AddressSpace& memory, const std::string& path)
      : file(readFile(path)),
        object(require(isa::CodeObject::open(deviceImageIn(file->getBuffer())))), lines(object),
        loaded(require(sim::Module::load(memory, object.bytes()))) {}

  [[nodiscard]] const sim::Module& module() const { return *loaded; }

  const Origin& originAt(uint32_t address) {
    auto [entry, isNew] = origins.try_emplace(address);
    if (isNew)
      entry->second = describe(address);
    return entry->second;
  }

private:
  Origin describe(uint32_t address) {
    const isa::Section& text = *object.sectionAt(address);
    uint32_t word = llvm::support::endian::read32le(&text.bytes[address - text.address]);
    bool isSetPriority = word >> 16 == 0xbf8f;
    bool isFlat = (word & 0xfc00c000) == 0xdc000000;
    for (const isa::SourceFrame& frame : lines.framesAt(address)) {
      if (llvm::StringRef(frame.file).contains("/include/hip/"))
        continue;
      llvm::StringRef notes = sourceLine(frame).split("// oracle:").second;
      return {.line =
                  llvm::sys::path::filename(frame.file).str() + ":" + std::to_string(frame.line),
              .isAtomic = notes.contains("atomic"),
              .acquires = notes.contains("acquire"),
              .releases = notes.contains("release"),
              .isFence = notes.contains("fence") && isSetPriority,
              .isFlat = isFlat};
    }
    return {.line = "unknown:0", .isFlat = isFlat};
  }

  llvm::StringRef sourceLine(const isa::SourceFrame& frame) {
    if (frame.line == 0)
      return "";
    Source& source = sources[frame.file];
    if (!source.file) {
      source.file = readFile(frame.file);
      source.file->getBuffer().split(source.lines, '\n');
    }
    return source.lines[frame.line - 1];
  }

  struct Source {
    std::unique_ptr<llvm::MemoryBuffer> file;
    llvm::SmallVector<llvm::StringRef, 0> lines;
  };

  std::unique_ptr<llvm::MemoryBuffer> file;
  isa::CodeObject object;
  isa::SourceLines lines;
  std::unique_ptr<sim::Module> loaded;
  std::map<std::string, Source> sources;
  std::map<uint32_t, Origin> origins;
};

sim::AddressSpace memory;
std::unique_ptr<Program> program;

void judge(sim::Dispatch dispatch, void** arguments) {
  std::vector<uint8_t> packed(dispatch.kernel->kernargBytes);
  for (const sim::KernelArgument& argument : dispatch.kernel->arguments)
    std::memcpy(&packed[argument.offset], *arguments++, argument.size);
  dispatch.arguments = packed;

  std::set<std::string> findings;
  dispatch.observation.everyInstruction = true;
  dispatch.observation.beginWorkgroup = [&](const sim::WorkgroupInfo& workgroup) {
    return judgeWorkgroup(workgroup.ldsBytes, std::bind_front(&Program::originAt, program.get()),
                          findings);
  };
  auto fault = sim::launch(memory, dispatch, {.threads = 1, .lateLoads = true}).fault;
  for (const std::string& finding : findings)
    std::printf("oracle %s %s\n", dispatch.kernel->name.c_str(), finding.c_str());
  // A race may well lead to a fault. Without one, what did not run has not been judged.
  if (fault && findings.empty())
    require(llvm::createStringError(fault->message));
}

} // namespace
} // namespace ldsrace::oracle

using namespace ldsrace;
using oracle::memory;
using oracle::program;

hipError_t hipModuleLoad(hipModule_t* /*module*/, const char* path) {
  program = std::make_unique<oracle::Program>(memory, path);
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t /*module*/) {
  program.reset();
  return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t /*module*/, const char* name) {
  const sim::Kernel* kernel = program->module().findKernel(name);
  *function = reinterpret_cast<hipFunction_t>(const_cast<sim::Kernel*>(kernel));
  return kernel != nullptr ? hipSuccess : hipErrorNotFound;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX, unsigned gridY,
                                 unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
                                 unsigned dynamicLdsBytes, hipStream_t /*stream*/, void** arguments,
                                 void** /*extra*/) {
  oracle::judge({.kernel = reinterpret_cast<const sim::Kernel*>(function),
                 .gridThreads = {gridX * blockX, gridY * blockY, gridZ * blockZ},
                 .block = {blockX, blockY, blockZ},
                 .dynamicLdsBytes = dynamicLdsBytes},
                arguments);
  return hipSuccess;
}

hipError_t hipMalloc(void** address, size_t bytes) {
  *address = memory.allocate(bytes);
  return *address != nullptr ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipFree(void* address) {
  return memory.free(address) ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind /*direction*/) {
  std::memcpy(to, from, bytes);
  return hipSuccess;
}

hipError_t hipMemset(void* address, int value, size_t bytes) {
  std::memset(address, value, bytes);
  return hipSuccess;
}
