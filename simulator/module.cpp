#include "simulator/module.h"

#include "isa/mc_target.h"
#include "isa/metadata.h"
#include "simulator/exec/translator.h"

namespace ldsrace::sim {

Module::Module() = default;
Module::~Module() = default;

bool Module::supports(llvm::StringRef processor) { return isa::isSupportedTarget(processor); }

/// The hardware goes by the descriptor alone, and hand-written metadata often disagrees with it.
static Kernel describeKernel(const isa::Kernel& source, const isa::KernelMetadata& metadata,
                             Program& program) {
  using namespace llvm::amdhsa;
  const kernel_descriptor_t& descriptor = source.descriptor;
  const u32 registerGranules = AMDHSA_BITS_GET(descriptor.compute_pgm_rsrc1,
                                               COMPUTE_PGM_RSRC1_GRANULATED_WORKITEM_VGPR_COUNT);
  Kernel kernel{.name = source.name.str(),
                .kernargBytes = std::max(metadata.kernargSize, descriptor.kernarg_size),
                .staticLdsBytes = descriptor.group_segment_fixed_size,
                .scratchBytes = descriptor.private_segment_fixed_size,
                .usesDynamicStack = metadata.usesDynamicStack,
                .vectorRegisters = 8 * (registerGranules + 1),
                .scalarRegisters = metadata.sgprCount,
                .maxThreadsPerWorkgroup = metadata.maxWorkgroupSize,
                .descriptorAddress = program.base() + source.descriptorAddress,
                .program = &program};
  for (const isa::KernelArgument& argument : metadata.arguments)
    (argument.isHidden() ? kernel.hiddenArguments : kernel.arguments)
        .push_back({argument.valueKind.str(), argument.offset, argument.size});
  return kernel;
}

llvm::Expected<std::unique_ptr<Module>> Module::load(AddressSpace& memory, llvm::StringRef elf) {
  std::unique_ptr<Module> module(new Module);
  if (llvm::Error error = Program::load(memory, elf).moveInto(module->program))
    return error;
  auto metadata = isa::readMetadata(module->program->object());
  if (!metadata)
    return metadata.takeError();
  for (const isa::Kernel& kernel : module->program->object().kernels())
    module->kernelList.push_back(
        describeKernel(kernel, (*metadata)[kernel.name], *module->program));
  std::ranges::sort(module->kernelList, {}, &Kernel::name);
  return module;
}

const isa::CodeObject& Module::object() const { return program->object(); }

const Kernel* Module::findKernel(llvm::StringRef name) const {
  const auto found = llvm::partition_point(
      kernelList, [&](const Kernel& kernel) { return llvm::StringRef(kernel.name) < name; });
  return found != kernelList.end() && found->name == name ? &*found : nullptr;
}

std::optional<AddressRange> Module::findSymbol(llvm::StringRef name) const {
  for (const isa::Symbol& symbol : program->object().symbols())
    if (symbol.name == name)
      return AddressRange{program->base() + symbol.address, symbol.size};
  return std::nullopt;
}

std::map<std::string, uint64_t> Module::findUnsupportedInstructions() const {
  CodeCache scratchCache(*program, {});
  return Translator::findUnsupported(scratchCache);
}

} // namespace ldsrace::sim
