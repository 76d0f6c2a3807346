// Reads sections, symbols and relocations into plain records, then finds kernels by their
// descriptors: the symbols named `*.kd`, which stripping leaves in the dynamic symbol table.
#include "isa/code_object.h"

#include "isa/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELFObjectFile.h>

#include <algorithm>
#include <cstring>

using namespace llvm;

namespace ldsrace::isa {
namespace {

using Elf = object::ELF64LE;

/// LLVM's own table aborts on a number that it does not know.
std::string processorName(unsigned flags) {
  static constexpr std::pair<unsigned, const char*> names[] = {
      {0x2a, "gfx803"},  {0x2c, "gfx900"},  {0x2f, "gfx906"},  {0x30, "gfx908"},  {0x33, "gfx1010"},
      {0x36, "gfx1030"}, {0x3f, "gfx90a"},  {0x40, "gfx940"},  {0x41, "gfx1100"}, {0x43, "gfx1150"},
      {0x46, "gfx1101"}, {0x47, "gfx1102"}, {0x48, "gfx1200"}, {0x49, "gfx1250"}, {0x4a, "gfx1151"},
      {0x4b, "gfx941"},  {0x4c, "gfx942"},  {0x4e, "gfx1201"}, {0x4f, "gfx950"}};
  unsigned machine = flags & ELF::EF_AMDGPU_MACH;
  for (auto [number, name] : names)
    if (number == machine)
      return name;
  return "amdgpu-mach-0x" + utohexstr(machine, /*LowerCase=*/true);
}

Symbol::Kind kindOf(const Elf::Sym& symbol) {
  if (symbol.getType() == ELF::STT_FUNC)
    return Symbol::Kind::Function;
  return symbol.getType() == ELF::STT_OBJECT ? Symbol::Kind::Variable : Symbol::Kind::Label;
}

} // namespace

class CodeObject::Reader {
public:
  explicit Reader(CodeObject& result)
      : result(result), elf(cast<object::ELF64LEObjectFile>(*result.elf).getELFFile()) {}

  Error read() {
    result.processor = processorName(elf.getHeader().e_flags);
    if (Error error = elf.sections().moveInto(headers))
      return error;
    if (headers.empty())
      return failure("it has no section headers");
    for (auto step : {&Reader::readSections, &Reader::readSymbols, &Reader::readRelocations,
                      &Reader::readKernels})
      if (Error error = (this->*step)())
        return error;
    return Error::success();
  }

private:
  Error readSections() {
    uint64_t nextAddress = 0;
    symbolBases.resize(headers.size());
    for (auto [index, header] : enumerate(headers)) {
      if (!(header.sh_flags & ELF::SHF_ALLOC))
        continue;
      Section section{.address = result.isRelocatable() ? nextAddress : uint64_t{header.sh_addr},
                      .size = header.sh_size,
                      .fileOffset = header.sh_offset,
                      .index = static_cast<unsigned>(index),
                      .isCode = (header.sh_flags & ELF::SHF_EXECINSTR) != 0};
      if (Error error = elf.getSectionName(header).moveInto(section.name))
        return error;
      if (header.sh_type != ELF::SHT_NOBITS)
        if (Error error = elf.getSectionContents(header).moveInto(section.bytes))
          return error;
      symbolBases[index] = result.isRelocatable() ? section.address : 0;
      // The gap keeps code from seeming to run on into the next section.
      nextAddress = alignTo(section.address + section.size + 1, 4096);
      if (section.size != 0)
        result.loadedSections.push_back(section);
    }
    std::ranges::sort(result.loadedSections, {}, &Section::address);
    return Error::success();
  }

  [[nodiscard]] std::optional<uint64_t> addressOf(const Elf::Sym& symbol) const {
    if (symbol.st_shndx >= symbolBases.size() || !symbolBases[symbol.st_shndx])
      return std::nullopt;
    return *symbolBases[symbol.st_shndx] + symbol.st_value;
  }

  Error readSymbols() {
    auto hasType = [](unsigned type) {
      return [type](const Elf::Shdr& header) { return header.sh_type == type; };
    };
    const auto* table = find_if(headers, hasType(ELF::SHT_SYMTAB));
    if (table == headers.end())
      table = find_if(headers, hasType(ELF::SHT_DYNSYM));
    if (table == headers.end())
      return Error::success();
    ArrayRef<Elf::Sym> symbols;
    StringRef names;
    if (Error error = elf.symbols(table).moveInto(symbols))
      return error;
    if (Error error = elf.getStringTableForSymtab(*table).moveInto(names))
      return error;
    for (const Elf::Sym& symbol : symbols) {
      std::optional<uint64_t> address = addressOf(symbol);
      if (!address || symbol.getType() == ELF::STT_SECTION)
        continue;
      Expected<StringRef> name = symbol.getName(names);
      if (!name)
        return name.takeError();
      result.definedSymbols.push_back(
          {*name, *address, symbol.st_size, kindOf(symbol), symbol.getBinding() != ELF::STB_LOCAL});
    }
    std::ranges::sort(result.definedSymbols, {}, &Symbol::address);
    return Error::success();
  }

  Error readRelocations() {
    for (const Elf::Shdr& header : headers) {
      if (header.sh_type != ELF::SHT_RELA)
        continue;
      std::optional<uint64_t> base = 0;
      if (result.isRelocatable())
        base = header.sh_info < symbolBases.size() ? symbolBases[header.sh_info] : std::nullopt;
      if (base)
        if (Error error = readRelocationTable(header, *base))
          return error;
    }
    std::ranges::sort(result.loadedRelocations, {}, &Relocation::address);
    return Error::success();
  }

  Error readRelocationTable(const Elf::Shdr& header, uint64_t base) {
    ArrayRef<Elf::Rela> entries;
    const Elf::Shdr* table = nullptr;
    StringRef names;
    if (Error error = elf.relas(header).moveInto(entries))
      return error;
    if (Error error = elf.getSection(header.sh_link).moveInto(table))
      return error;
    if (Error error = elf.getStringTableForSymtab(*table).moveInto(names))
      return error;
    for (const Elf::Rela& entry : entries) {
      Relocation relocation{base + entry.r_offset, entry.getType(false), entry.r_addend};
      Expected<const Elf::Sym*> symbol = elf.getRelocationSymbol(entry, table);
      if (!symbol)
        return symbol.takeError();
      if (*symbol) {
        relocation.symbolAddress = addressOf(**symbol);
        if (Error error = (*symbol)->getName(names).moveInto(relocation.symbolName))
          return error;
      }
      result.loadedRelocations.push_back(relocation);
    }
    return Error::success();
  }

  Error readKernels() {
    for (const Symbol& symbol : result.definedSymbols) {
      Kernel kernel{.name = symbol.name, .descriptorAddress = symbol.address};
      if (!kernel.name.consume_back(".kd"))
        continue;
      const Section* section = result.sectionAt(symbol.address);
      if (!section ||
          symbol.address - section->address + sizeof(kernel.descriptor) > section->bytes.size())
        return failure("the descriptor of kernel '" + kernel.name + "' is outside its section");
      std::memcpy(&kernel.descriptor, &section->bytes[symbol.address - section->address],
                  sizeof(kernel.descriptor));
      constexpr uint64_t field = amdhsa::KERNEL_CODE_ENTRY_BYTE_OFFSET_OFFSET;
      const Relocation* relocation = result.relocationAt(symbol.address + field);
      kernel.entryAddress = relocation && relocation->symbolAddress
                                ? *relocation->symbolAddress + relocation->addend - field
                                : symbol.address + kernel.descriptor.kernel_code_entry_byte_offset;
      result.kernelsByEntry.push_back(kernel);
    }
    std::ranges::sort(result.kernelsByEntry, {}, &Kernel::entryAddress);
    return Error::success();
  }

  CodeObject& result;
  const object::ELFFile<Elf>& elf;
  ArrayRef<Elf::Shdr> headers;
  /// By section: what to add to a symbol's value to get its address. Absent if it is not loaded.
  std::vector<std::optional<uint64_t>> symbolBases;
};

CodeObject::CodeObject() = default;
CodeObject::CodeObject(CodeObject&&) noexcept = default;
CodeObject& CodeObject::operator=(CodeObject&&) noexcept = default;
CodeObject::~CodeObject() = default;

Expected<CodeObject> CodeObject::open(Image image) {
  if (image.bytes.starts_with("BC\xc0\xde"))
    return failure("the device code is LLVM bitcode, not machine code: link it first");
  if (!image.bytes.starts_with(ELF::ElfMagic))
    return failure("the device code is not an ELF code object");
  if (!isAddrAligned(Align(8), image.bytes.data())) {
    std::shared_ptr<MemoryBuffer> copy = MemoryBuffer::getMemBufferCopy(image.bytes);
    image.bytes = copy->getBuffer();
    image.storage = std::move(copy);
  }
  auto corrupt = [](Error error) {
    return failure("truncated or corrupt code object: " + toString(std::move(error)));
  };
  CodeObject result;
  result.image = std::move(image);
  if (Error error = object::ObjectFile::createELFObjectFile(MemoryBufferRef(result.bytes(), ""))
                        .moveInto(result.elf))
    return corrupt(std::move(error));
  const auto* elf = dyn_cast<object::ELF64LEObjectFile>(result.elf.get());
  if (!elf || elf->getELFFile().getHeader().e_machine != ELF::EM_AMDGPU)
    return failure("not an AMDGPU code object");
  if (Error error = Reader(result).read())
    return corrupt(std::move(error));
  return result;
}

bool CodeObject::isRelocatable() const { return elf->isRelocatableObject(); }

const Section* CodeObject::sectionAt(uint64_t address) const {
  auto after = std::ranges::upper_bound(loadedSections, address, {}, &Section::address);
  if (after == loadedSections.begin())
    return nullptr;
  const Section& section = *std::prev(after);
  return address - section.address < section.size ? &section : nullptr;
}

const Relocation* CodeObject::relocationAt(uint64_t address) const {
  auto found = std::ranges::lower_bound(loadedRelocations, address, {}, &Relocation::address);
  return found != loadedRelocations.end() && found->address == address ? &*found : nullptr;
}

const Symbol* CodeObject::functionAt(uint64_t address) const {
  auto symbol = std::ranges::upper_bound(definedSymbols, address, {}, &Symbol::address);
  while (symbol != definedSymbols.begin())
    if ((--symbol)->kind == Symbol::Kind::Function)
      return symbol->size == 0 || address - symbol->address < symbol->size ? &*symbol : nullptr;
  return nullptr;
}

} // namespace ldsrace::isa
