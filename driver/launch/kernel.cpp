// A code object's metadata gives the place and size of each parameter, but for HIP seldom its name
// or type. Types then come from the mangled name, or from a declared signature.
#include "driver/launch/kernel.h"

#include "driver/scratch_folder.h"
#include "isa/metadata.h"
#include "runtime/proven_copy.h"
#include "simulator/device.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/MemoryBuffer.h>

#include <map>

namespace ldsrace::driver {
namespace {

constexpr size_t maxKernelsListed = 30;

struct Candidate {
  std::string name;
  isa::KernelMetadata metadata;
  llvm::StringRef codeObject;
};

template <typename T>
T valueOf(llvm::Expected<T> result, const std::filesystem::path& path) {
  if (!result)
    throw std::invalid_argument(path.string() + ": " + llvm::toString(result.takeError()));
  return std::move(*result);
}

std::unique_ptr<llvm::MemoryBuffer> readObject(const std::filesystem::path& path) {
  return valueOf(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path.string())), path);
}

using DemangledPart = char* (llvm::ItaniumPartialDemangler::*)(char*, size_t*) const;

std::string demangledPart(const std::string& name, DemangledPart part) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str()) || !demangler.isFunction())
    return "";
  std::unique_ptr<char, decltype(&std::free)> text((demangler.*part)(nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

bool answersTo(const std::string& kernel, const std::string& name) {
  using Demangler = llvm::ItaniumPartialDemangler;
  return name.empty() || name == llvm::demangle(kernel) ||
         name == demangledPart(kernel, &Demangler::getFunctionName) ||
         name == demangledPart(kernel, &Demangler::getFunctionBaseName);
}

std::vector<std::string> parameterTypesIn(const std::string& mangledName) {
  std::string list =
      demangledPart(mangledName, &llvm::ItaniumPartialDemangler::getFunctionParameters);
  std::vector<std::string> types;
  int depth = 0;
  for (char character : list) {
    depth += (character == '(' || character == '<') - (character == ')' || character == '>');
    if (depth == 1 && (character == ',' || types.empty()))
      types.emplace_back();
    else if (depth > 0 && (character != ' ' || !types.back().empty()))
      types.back() += character;
  }
  return types;
}

/// For a type of Triton, C++ or OpenCL: the number that it is or points to.
const NumberType* numberTypeIn(llvm::StringRef typeName) {
  if (typeName.count('*') > 1)
    return nullptr;
  std::vector<llvm::StringRef> words;
  llvm::SmallVector<llvm::StringRef> parts;
  // Triton may add a hint after a colon.
  llvm::SplitString(typeName.starts_with('*') ? typeName.split(':').first : typeName, parts, "* ");
  for (llvm::StringRef part : parts)
    if (part != "const" && part != "volatile" && part != "restrict")
      words.push_back(part);
  return findNumberType(llvm::join(words, " "));
}

std::vector<Parameter> parametersOf(const Candidate& kernel) {
  std::vector<Parameter> parameters;
  for (const isa::KernelArgument& argument : kernel.metadata.arguments)
    if (!argument.isHidden())
      parameters.push_back({argument.name.str(), argument.typeName.str(), argument.offset,
                            argument.size, argument.valueKind == "global_buffer"});
  std::vector<std::string> mangledTypes = parameterTypesIn(kernel.name);
  for (auto [index, parameter] : llvm::enumerate(parameters)) {
    if (mangledTypes.size() == parameters.size())
      parameter.typeName = mangledTypes[index];
    const NumberType* type = numberTypeIn(parameter.typeName);
    if (type && (parameter.isPointer || type->bytes == parameter.size))
      parameter.type = type;
  }
  return parameters;
}

/// Triton appends pointers of its own, so a signature may cover only the first parameters.
void declare(LaunchableKernel& kernel, const std::vector<DeclaredParameter>& signature) {
  std::vector<Parameter> parameters = kernel.parameters;
  for (auto [index, declared] : llvm::enumerate(signature)) {
    bool isPointer = declared.type.starts_with('*');
    const NumberType* type = numberTypeIn(declared.type);
    if (!isPointer && !type)
      throw std::invalid_argument(fmt::format("the signature gives {} the unknown type '{}'",
                                              declared.name, declared.type));
    if (index >= parameters.size() ||
        parameters[index].size != (isPointer ? sizeof(uint64_t) : type->bytes) ||
        (parameters[index].isPointer && !isPointer))
      throw std::invalid_argument(
          fmt::format("the signature's {} ({}) does not fit parameter {} of {}", declared.name,
                      declared.type, index, kernel.signature()));
    parameters[index] = {declared.name,          declared.type, parameters[index].offset,
                         parameters[index].size, isPointer,     type};
  }
  kernel.parameters = parameters;
}

/// The kernels for gfx950 or, if there are none, for gfx942.
std::vector<Candidate> kernelsIn(const std::vector<isa::Image>& images,
                                 const std::filesystem::path& path) {
  std::map<std::string, std::vector<Candidate>> byTarget;
  for (const isa::Image& image : images) {
    isa::CodeObject object = valueOf(isa::CodeObject::open(image), path);
    if (object.isRelocatable())
      throw std::invalid_argument(path.string() + " is not linked yet: run ld.lld -shared on it");
    llvm::StringMap<isa::KernelMetadata> metadata = valueOf(isa::readMetadata(object), path);
    for (const isa::Kernel& kernel : object.kernels())
      if (!runtime::isProvenCopy(kernel.name))
        byTarget[object.target()].push_back(
            {kernel.name.str(), metadata[kernel.name], image.bytes});
  }
  for (const char* target : {sim::device::architecture, "gfx942"})
    if (byTarget.contains(target))
      return byTarget[target];
  throw std::invalid_argument(path.string() + " has no kernel for gfx950 or gfx942");
}

const Candidate& choose(const std::vector<Candidate>& kernels, const LaunchRequest& request) {
  std::vector<const Candidate*> matches;
  for (const Candidate& kernel : kernels) {
    if (kernel.name == request.kernel)
      return kernel;
    if (answersTo(kernel.name, request.kernel))
      matches.push_back(&kernel);
  }
  if (matches.size() == 1)
    return *matches.front();
  std::string message = request.object.string();
  if (matches.empty()) {
    message += fmt::format(" has no kernel '{}', only:", request.kernel);
    llvm::append_range(matches, llvm::make_pointer_range(kernels));
  } else {
    message += fmt::format(" has {} such kernels; choose one with --kernel:", matches.size());
  }
  for (const Candidate* kernel : llvm::ArrayRef(matches).take_front(maxKernelsListed)) {
    std::string demangled = llvm::demangle(kernel->name);
    message += "\n  " + kernel->name + (demangled == kernel->name ? "" : "  " + demangled);
  }
  if (matches.size() > maxKernelsListed)
    message += fmt::format("\n  and {} more", matches.size() - maxKernelsListed);
  throw std::invalid_argument(message);
}

} // namespace

std::string LaunchableKernel::signature() const {
  std::string text =
      llvm::demangle(name) + (parameters.empty() ? ", which has no parameters" : ":");
  for (auto [index, parameter] : llvm::enumerate(parameters)) {
    std::string type = !parameter.typeName.empty() ? parameter.typeName
                       : parameter.isPointer       ? "pointer"
                                                   : "value";
    text += fmt::format("\n  {:2}  {}{}{}, {} bytes", index, parameter.name,
                        parameter.name.empty() ? "" : ": ", type, parameter.size);
  }
  return text;
}

std::vector<std::string> kernelNamesIn(const std::filesystem::path& object) {
  std::unique_ptr<llvm::MemoryBuffer> file = readObject(object);
  std::vector<std::string> names;
  for (const Candidate& kernel :
       kernelsIn(valueOf(isa::findImages(file->getBuffer()), object), object))
    names.push_back(kernel.name);
  return names;
}

LaunchableKernel findLaunchableKernel(const LaunchRequest& request,
                                      const std::filesystem::path& scratch) {
  std::unique_ptr<llvm::MemoryBuffer> file = readObject(request.object);
  std::vector<isa::Image> images = valueOf(isa::findImages(file->getBuffer()), request.object);
  std::vector<Candidate> kernels = kernelsIn(images, request.object);
  const Candidate& chosen = choose(kernels, request);

  LaunchableKernel kernel{chosen.name,
                          request.object,
                          parametersOf(chosen),
                          chosen.metadata.ldsSize,
                          chosen.metadata.maxWorkgroupSize,
                          chosen.metadata.requiredWorkgroupSize,
                          chosen.metadata.usesDynamicStack};
  if (request.signature)
    declare(kernel, *request.signature);
  if (chosen.codeObject.data() != file->getBufferStart()) {
    kernel.codeObject = scratch / request.object.filename();
    writeScratchFile(kernel.codeObject, chosen.codeObject);
  }
  return kernel;
}

} // namespace ldsrace::driver
