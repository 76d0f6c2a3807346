// A program registers its fat binaries, and the kernels and variables in them, before `main`.
// That only takes notes: a fat binary is loaded onto a device when something in it is first used.
#include "simulator/hip/module.h"

#include "isa/metadata.h"
#include "simulator/hip/observation.h"
#include "simulator/hip/process.h"
#include "simulator/hip/stream.h"
#include "simulator/module.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <cstring>

namespace ldsrace::hip {
namespace {

/// Device code reaches a `__managed__` variable through a pointer that bears the variable's name.
struct ManagedVariable {
  std::string name;
  std::shared_ptr<Allocation> storage;
};

struct Module {
  ~Module();

  Region variable(const std::string& name, hipError_t ifAbsent) const;

  std::unique_ptr<sim::Module> code;
  std::unique_ptr<ModuleObserver> observer;
  int device = 0;
  PrintfFormats printfFormats;
  std::map<std::string, Function, std::less<>> functions;
  std::vector<ManagedVariable> managedVariables;
};

struct FatBinary {
  const void* image;
  std::vector<ManagedVariable> managedVariables;
  std::map<int, std::shared_ptr<Module>> modulesByDevice;
  /// The stubs and shadows that are registered to it.
  std::vector<const void*> hostSymbols;
};

/// A kernel or a variable of a fat binary.
struct Registration {
  FatBinary* binary;
  std::string name;
};

Handles<void**, FatBinary> fatBinaries;
Handles<hipModule_t, Module> modules;
using Registry = std::unordered_map<const void*, Registration>;
Registry kernelsByStub;
Registry variablesByShadow;
std::unordered_map<const void*, std::weak_ptr<const Function>> functionsByHandle;

Module::~Module() {
  for (const auto& [name, function] : functions)
    functionsByHandle.erase(&function);
}

Region Module::variable(const std::string& name, hipError_t ifAbsent) const {
  for (const ManagedVariable& variable : managedVariables)
    if (variable.name == name)
      return *variable.storage;
  std::optional<sim::AddressRange> range = code->findSymbol(name);
  require(range.has_value(), ifAbsent);
  return {reinterpret_cast<char*>(range->begin), range->size, MemoryKind::Device, device};
}

/// The code that a program cannot load is code that was not checked, so this is also a fault.
[[noreturn]] void failToLoad(llvm::StringRef name, const std::string& cause, hipError_t error) {
  reportFault("cannot load " + name.str() + ": " + cause);
  fail(error);
}

template <typename T>
T valueOrInvalidImage(llvm::Expected<T> result, llvm::StringRef name) {
  if (!result)
    failToLoad(name, llvm::toString(result.takeError()), hipErrorInvalidImage);
  return std::move(*result);
}

/// The object for gfx950, or else the first that the simulator can run.
isa::CodeObject chooseCodeObject(llvm::StringRef container, llvm::StringRef name) {
  std::optional<isa::CodeObject> chosen;
  std::vector<std::string> targets;
  for (const isa::Image& image : valueOrInvalidImage(isa::findImages(container), name)) {
    if (!image.bytes.starts_with("\177ELF")) {
      targets.push_back(image.bundleId);
      continue;
    }
    isa::CodeObject object = valueOrInvalidImage(isa::CodeObject::open(image), name);
    targets.push_back(object.target());
    if (object.target() == sim::device::architecture)
      return object;
    if (!chosen && sim::Module::supports(object.target()))
      chosen = std::move(object);
  }
  if (!chosen)
    failToLoad(name,
               "it has no code for gfx950" +
                   (targets.empty() ? "" : ", only for " + llvm::join(targets, ", ")),
               hipErrorNoBinaryForGpu);
  return std::move(*chosen);
}

/// Each entry of the metadata reads `0:0:HASH,FORMAT`.
PrintfFormats parsePrintfFormats(llvm::ArrayRef<llvm::StringRef> entries) {
  PrintfFormats formats;
  for (llvm::StringRef entry : entries) {
    uint64_t hash = 0;
    if (entry.consume_front("0:0:") && !entry.consumeInteger(16, hash) && entry.consume_front(","))
      formats[hash] = entry;
  }
  return formats;
}

std::shared_ptr<Module> load(llvm::StringRef container, llvm::StringRef name, int device,
                             std::vector<ManagedVariable> managedVariables = {}) {
  isa::CodeObject object = chooseCodeObject(container, name);
  auto metadata = valueOrInvalidImage(isa::readMetadata(object), name);
  auto module = std::make_shared<Module>();
  module->code = valueOrInvalidImage(sim::Module::load(addressSpace(), object.bytes()), name);
  module->observer = std::make_unique<ModuleObserver>(*module->code);
  module->device = device;
  module->printfFormats =
      parsePrintfFormats(valueOrInvalidImage(isa::readPrintfFormats(object), name));
  for (const sim::Kernel& kernel : module->code->kernels()) {
    Function function{kernel, device, module->printfFormats,
                      metadata[kernel.name].needsUniformWorkgroups, *module->observer};
    const Function* stored = &module->functions.emplace(kernel.name, function).first->second;
    functionsByHandle[stored] = std::shared_ptr<const Function>(module, stored);
  }

  // Nobody registers those of a module. Its code object holds each initial value as NAME.managed.
  if (managedVariables.empty())
    for (const isa::Symbol& symbol : object.symbols())
      if (llvm::StringRef variable = symbol.name; variable.consume_back(".managed")) {
        Region initial = module->variable(symbol.name.str(), hipErrorInvalidImage);
        auto storage = makeAllocation(initial.size, MemoryKind::Managed, device);
        std::memcpy(storage->pointer, initial.pointer, initial.size);
        managedVariables.push_back({variable.str(), storage});
      }
  for (const ManagedVariable& variable : managedVariables)
    if (std::optional<sim::AddressRange> slot = module->code->findSymbol(variable.name))
      *reinterpret_cast<char**>(slot->begin) = variable.storage->pointer;
  module->managedVariables = std::move(managedVariables);
  return module;
}

llvm::StringRef containerAt(const void* image, llvm::StringRef name) {
  require(image != nullptr);
  return valueOrInvalidImage(isa::containerAt(image), name);
}

const Module& moduleOn(int device, FatBinary& binary) {
  constexpr llvm::StringLiteral name = "the program's device code";
  std::shared_ptr<Module>& module = binary.modulesByDevice[device];
  if (!module)
    module = load(containerAt(binary.image, name), name, device, binary.managedVariables);
  return *module;
}

hipFunction_t functionHandle(const Module& module, std::string_view name, hipError_t ifAbsent) {
  auto found = module.functions.find(name);
  require(found != module.functions.end(), ifAbsent);
  return reinterpret_cast<hipFunction_t>(const_cast<Function*>(&found->second));
}

const Module& findModule(hipModule_t handle) { return *modules.at(handle, hipErrorInvalidHandle); }

FatBinary& findFatBinary(void** handle) { return *fatBinaries.at(handle, hipErrorInvalidValue); }

/// Of several binaries that share a template's host symbol, the first keeps it.
void addTo(Registry& registry, void** handle, const void* hostSymbol, const char* name) {
  FatBinary& binary = findFatBinary(handle);
  if (registry.emplace(hostSymbol, Registration{&binary, name}).second)
    binary.hostSymbols.push_back(hostSymbol);
}

/// For the functions that the compiler calls, which have no result and must leave no error behind.
void registration(llvm::function_ref<void()> body) {
  ThreadState before = thisThread;
  (void)api(body);
  thisThread = before;
}

} // namespace

std::shared_ptr<const Function> findFunction(hipFunction_t handle) {
  auto found = functionsByHandle.find(handle);
  require(found != functionsByHandle.end(), hipErrorInvalidHandle);
  return found->second.lock();
}

std::shared_ptr<const Function> findFunction(const void* stubOrHandle, int device) {
  if (auto found = kernelsByStub.find(stubOrHandle); found != kernelsByStub.end())
    return findFunction(functionHandle(moduleOn(device, *found->second.binary), found->second.name,
                                       hipErrorInvalidDeviceFunction));
  require(functionsByHandle.contains(stubOrHandle), hipErrorInvalidDeviceFunction);
  return functionsByHandle[stubOrHandle].lock();
}

Region findVariable(const void* symbol) {
  auto found = variablesByShadow.find(symbol);
  require(found != variablesByShadow.end(), hipErrorInvalidSymbol);
  return moduleOn(thisThread.device, *found->second.binary)
      .variable(found->second.name, hipErrorInvalidSymbol);
}

extern "C" {

void** __hipRegisterFatBinary(const void* data) {
  struct Wrapper {
    uint32_t magic;
    uint32_t version;
    const void* image;
  };
  constexpr uint32_t hipMagic = 0x48495046;
  const auto& wrapper = *static_cast<const Wrapper*>(data);
  void** handle = nullptr;
  registration([&] {
    if (wrapper.magic != hipMagic || wrapper.version != 1)
      failUnimplemented("this version of fat binary");
    handle = fatBinaries.add(std::make_shared<FatBinary>(FatBinary{wrapper.image}));
  });
  return handle;
}

void __hipUnregisterFatBinary(void** handle) {
  registration([&] {
    // Queued host functions and copies may use the code and data that are about to go.
    Queue::finishAll();
    for (const void* symbol : findFatBinary(handle).hostSymbols) {
      kernelsByStub.erase(symbol);
      variablesByShadow.erase(symbol);
    }
    fatBinaries.remove(handle, hipErrorInvalidValue);
  });
}

// These functions have further parameters, which say nothing that the code object does not.

void __hipRegisterFunction(void** binary, const void* stub, char* /*hostName*/, const char* name) {
  registration([&] { addTo(kernelsByStub, binary, stub, name); });
}

void __hipRegisterVar(void** binary, void* shadow, char* name) {
  registration([&] { addTo(variablesByShadow, binary, shadow, name); });
}

void __hipRegisterManagedVar(void** handle, void** pointer, void* initialValue, const char* name,
                             size_t bytes) {
  registration([&] {
    FatBinary& binary = findFatBinary(handle);
    std::shared_ptr<Allocation> storage = makeAllocation(bytes, MemoryKind::Managed, 0);
    *pointer = std::memcpy(keepForever(storage), initialValue, bytes);
    binary.managedVariables.push_back({name, storage});
    addTo(variablesByShadow, handle, *pointer, name);
  });
}

// Declaring one is harmless. The calls that would use it are not implemented.
void __hipRegisterTexture() {}
void __hipRegisterSurface() {}

hipError_t hipGetSymbolAddress(void** address, const void* symbol) {
  return api([&] { deref(address) = findVariable(symbol).pointer; });
}

hipError_t hipGetSymbolSize(size_t* size, const void* symbol) {
  return api([&] { deref(size) = findVariable(symbol).size; });
}

hipError_t hipGetFuncBySymbol(hipFunction_t* function, const void* stub) {
  return api([&] {
    deref(function) = reinterpret_cast<hipFunction_t>(
        const_cast<Function*>(findFunction(stub, thisThread.device).get()));
  });
}

const char* hipKernelNameRef(hipFunction_t function) {
  const char* name = nullptr;
  registration([&] { name = findFunction(function)->kernel.name.c_str(); });
  return name;
}

const char* hipKernelNameRefByPtr(const void* stub, hipStream_t /*stream*/) {
  std::scoped_lock lock(apiMutex);
  auto found = kernelsByStub.find(stub);
  return found == kernelsByStub.end() ? nullptr : found->second.name.c_str();
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  return api([&] {
    require(module && path);
    auto file =
        llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
    require(static_cast<bool>(file), hipErrorFileNotFound);
    *module = modules.add(load((*file)->getBuffer(), path, thisThread.device));
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return api([&] {
    constexpr llvm::StringLiteral name = "a module in memory";
    require(module != nullptr);
    *module = modules.add(load(containerAt(image, name), name, thisThread.device));
  });
}

hipError_t hipModuleLoadDataEx(hipModule_t* module, const void* image, unsigned /*optionCount*/,
                               hipJitOption* /*options*/, void** /*optionValues*/) {
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleLoadFatBinary(hipModule_t* module, const void* image) {
  return hipModuleLoadData(module, image);
}

hipError_t hipModuleUnload(hipModule_t module) {
  return api([&] {
    synchronizeDevice(modules.at(module, hipErrorNotFound)->device);
    modules.remove(module, hipErrorNotFound);
  });
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return api([&] {
    require(function && name && *name);
    *function = functionHandle(findModule(module), name, hipErrorNotFound);
  });
}

hipError_t hipModuleGetFunctionCount(unsigned* count, hipModule_t module) {
  return api([&] { deref(count) = findModule(module).functions.size(); });
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* size, hipModule_t module,
                              const char* name) {
  return api([&] {
    require((address || size) && name && *name);
    Region variable = findModule(module).variable(name, hipErrorNotFound);
    storeIfWanted(address, variable.pointer);
    storeIfWanted(size, variable.size);
  });
}

} // extern "C"
} // namespace ldsrace::hip
