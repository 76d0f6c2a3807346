#include "passes/embedded.h"

#include "passes/embed.h"
#include "passes/target.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

EMBED(amdBitcode, LDSRACE_AMD_BITCODE)
EMBED(nvidiaBitcode, LDSRACE_NVIDIA_BITCODE)
EMBED(fpsanBitcode, LDSRACE_FPSAN_BITCODE)
EMBED(hostResolver, LDSRACE_RESOLVER_BITCODE)
EMBED(exportList, LDSRACE_EXPORT_LIST)

namespace ldsrace::passes {

static std::unique_ptr<Module> loadFor(const Module& module, StringRef bitcode) {
  std::unique_ptr<Module> library =
      ExitOnError("ldsrace: the plugin was built for another compiler: ")(
          parseBitcodeFile({bitcode, "ldsrace"}, module.getContext()));
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  // The user's module flags stand.
  while (!library->named_metadata_empty())
    library->named_metadata_begin()->eraseFromParent();
  return library;
}

StringRef amdRuntime() { return amdBitcode(); }
StringRef nvidiaRuntime() { return nvidiaBitcode(); }

std::unique_ptr<Module> loadDeviceRuntime(const Module& module) {
  return loadFor(module, Target::of(module)->runtime());
}

std::unique_ptr<Module> loadFpsanRuntime(const Module& module) {
  return loadFor(module, fpsanBitcode());
}

std::unique_ptr<Module> loadHostResolver(const Module& module) {
  return loadFor(module, hostResolver());
}

void linkPrivately(Module& module, std::unique_ptr<Module> library) {
  auto internalize = [](Module& linked, const StringSet<>& names) {
    for (const auto& name : names)
      if (GlobalValue* value = linked.getNamedValue(name.getKey());
          value && !value->isDeclaration())
        value->setLinkage(GlobalValue::InternalLinkage);
  };
  // The linker reports its own errors, through the module's context.
  Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded, internalize);
}

void allowRuntimeItsInputs(Function& function) {
  for (const char* input : {"dispatch-ptr", "workgroup-id-x", "workgroup-id-y", "workgroup-id-z",
                            "workitem-id-x", "workitem-id-y", "workitem-id-z", "flat-scratch-init"})
    function.removeFnAttr(std::string("amdgpu-no-") + input);
}

SmallVector<StringRef> interceptedFunctions() {
  SmallVector<StringRef> names;
  StringRef(exportList()).split(names, '\n', -1, /*KeepEmpty=*/false);
  return names;
}

} // namespace ldsrace::passes
