// One AMDGPU ELF code object, linked or relocatable, stripped or not.
#pragma once

#include "isa/container.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/AMDHSAKernelDescriptor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace llvm::object {
class ObjectFile;
} // namespace llvm::object

namespace ldsrace::isa {

/// A section that is loaded. Those of a relocatable object are given consecutive addresses.
struct Section {
  llvm::StringRef name;
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t fileOffset = 0;
  unsigned index = 0;
  bool isCode = false;
  llvm::ArrayRef<uint8_t> bytes; ///< Empty for zero-filled sections.
};

struct Symbol {
  enum class Kind { Function, Variable, Label };
  llvm::StringRef name;
  uint64_t address = 0;
  uint64_t size = 0;
  Kind kind = Kind::Label;
  bool isGlobal = false;
};

struct Kernel {
  llvm::StringRef name; ///< Mangled, without `.kd`.
  uint64_t entryAddress = 0;
  uint64_t descriptorAddress = 0;
  llvm::amdhsa::kernel_descriptor_t descriptor{};
};

struct Relocation {
  uint64_t address = 0; ///< Of the bytes to patch.
  uint32_t type = 0;    ///< An llvm::ELF::R_AMDGPU_* value.
  int64_t addend = 0;
  llvm::StringRef symbolName;
  std::optional<uint64_t> symbolAddress; ///< Absent for an undefined symbol, and for none.
};

class CodeObject {
public:
  /// Unless the image has storage, its bytes must outlive the result.
  static llvm::Expected<CodeObject> open(Image image);

  CodeObject(CodeObject&&) noexcept;
  CodeObject& operator=(CodeObject&&) noexcept;
  ~CodeObject();

  [[nodiscard]] llvm::StringRef bytes() const { return image.bytes; }
  /// The processor, such as `gfx950`.
  [[nodiscard]] const std::string& target() const { return processor; }
  [[nodiscard]] bool isRelocatable() const;
  /// An llvm::object::ELF64LEObjectFile.
  [[nodiscard]] const llvm::object::ObjectFile& file() const { return *elf; }

  // Each in order of address.
  [[nodiscard]] llvm::ArrayRef<Section> sections() const { return loadedSections; }
  [[nodiscard]] llvm::ArrayRef<Symbol> symbols() const { return definedSymbols; }
  [[nodiscard]] llvm::ArrayRef<Kernel> kernels() const { return kernelsByEntry; }
  [[nodiscard]] llvm::ArrayRef<Relocation> relocations() const { return loadedRelocations; }

  // Null if there is none.
  [[nodiscard]] const Section* sectionAt(uint64_t address) const;
  [[nodiscard]] const Relocation* relocationAt(uint64_t address) const;
  [[nodiscard]] const Symbol* functionAt(uint64_t address) const;

private:
  class Reader;
  CodeObject();

  Image image;
  std::unique_ptr<llvm::object::ObjectFile> elf;
  std::string processor;
  std::vector<Section> loadedSections;
  std::vector<Symbol> definedSymbols;
  std::vector<Kernel> kernelsByEntry;
  std::vector<Relocation> loadedRelocations;
};

} // namespace ldsrace::isa
