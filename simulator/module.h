// A code object loaded into the address space, ready to run.
#pragma once

#include "simulator/address_space.h"
#include "simulator/device.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace ldsrace::isa {
class CodeObject;
} // namespace ldsrace::isa

namespace ldsrace::sim {

class Program;

struct KernelArgument {
  /// The metadata's `.value_kind`: "by_value", "global_buffer", "hidden_block_count_x"...
  std::string kind;
  uint32_t offset = 0;
  uint32_t size = 0;
};

struct Kernel {
  /// Mangled.
  std::string name;
  /// Those that the caller passes, in order.
  std::vector<KernelArgument> arguments;
  /// Those that `launch` fills in.
  std::vector<KernelArgument> hiddenArguments;
  uint32_t kernargBytes = 0;
  uint32_t staticLdsBytes = 0;
  /// Per lane.
  uint32_t scratchBytes = 0;
  bool usesDynamicStack = false;
  uint32_t vectorRegisters = 0;
  uint32_t scalarRegisters = 0;
  uint32_t maxThreadsPerWorkgroup = 0;
  uint64_t descriptorAddress = 0;
  Program* program = nullptr;

  WorkgroupResources resources(uint32_t threads, uint32_t dynamicLdsBytes) const {
    return {threads, vectorRegisters, scalarRegisters, staticLdsBytes + dynamicLdsBytes};
  }
};

class Module {
public:
  /// Copies the sections of an ELF code object (not a bundle) into `memory` and relocates them.
  /// `elf` need not outlive the call.
  static llvm::Expected<std::unique_ptr<Module>> load(AddressSpace& memory, llvm::StringRef elf);
  ~Module();

  /// Whether code for this processor ("gfx942") can run.
  static bool supports(llvm::StringRef processor);

  const isa::CodeObject& object() const;
  llvm::ArrayRef<Kernel> kernels() const { return kernelList; }
  const Kernel* findKernel(llvm::StringRef name) const;
  /// Where a device variable or function was loaded.
  std::optional<AddressRange> findSymbol(llvm::StringRef name) const;
  /// What would stop the run if it were reached, such as "unimplemented instruction s_rfe_b64",
  /// and at how many places.
  std::map<std::string, uint64_t> findUnsupportedInstructions() const;

private:
  Module();

  std::unique_ptr<Program> program;
  std::vector<Kernel> kernelList;
};

} // namespace ldsrace::sim
