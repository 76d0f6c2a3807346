#include "simulator/exec/program.h"

#include "isa/error.h"
#include "simulator/exec/translator.h"
#include "simulator/exec/wave.h"

#include <fmt/format.h>
#include <llvm/BinaryFormat/ELF.h>

namespace ldsrace::sim {

static void translateThenRun(Wave& wave, const MicroOp* op) {
  op = wave.group->code->translate(*reinterpret_cast<Block*>(op->immediate));
  [[clang::musttail]] return op->run(wave, op);
}

Block::Block(u64 address, Mode mode)
    : address(address), mode(mode), stub{.run = translateThenRun,
                                         .address = static_cast<u32>(address),
                                         .immediate = reinterpret_cast<u64>(this)} {}

Block& CodeCache::blockAt(u64 address, Mode mode) {
  const std::scoped_lock lock(program.mutex);
  return blockAtLocked(address, mode);
}

Block& CodeCache::blockAtLocked(u64 address, Mode mode) {
  Block*& block = blocksByStart[{address, mode.bits}];
  if (!block)
    block = &blocks.emplace_back(address, mode);
  return *block;
}

const MicroOp* CodeCache::translate(Block& block) {
  const std::scoped_lock lock(program.mutex);
  if (block.entry == &block.stub)
    block.entry = Translator(*this, block.address, block.mode).translateBlock();
  return block.entry;
}

llvm::Expected<std::unique_ptr<Program>> Program::load(AddressSpace& memory, llvm::StringRef elf) {
  const auto copy = std::make_shared<const std::string>(elf);
  llvm::Expected<isa::CodeObject> object = isa::CodeObject::open({*copy, copy, {}});
  if (!object)
    return object.takeError();
  if (!Module::supports(object->target()))
    return isa::failure("the simulator cannot run code for " + object->target());

  std::unique_ptr<Program> program(new Program(memory, std::move(*object)));
  isa::initializeLlvmTarget();
  if (llvm::Error error =
          isa::Disassembler::create(program->object().target()).moveInto(program->disassembler))
    return error;
  if (llvm::Error error = program->copySections())
    return error;
  if (llvm::Error error = program->relocate())
    return error;
  return program;
}

Program::~Program() {
  if (allocation)
    memory.free(allocation);
}

llvm::Error Program::copySections() {
  constexpr u64 alignment = 4096;
  constexpr u64 largestImage = u64{1} << 40;
  for (const isa::Section& section : codeObject.sections()) {
    const u64 limit = section.isCode ? UINT32_MAX : largestImage;
    if (!AddressRange{0, limit}.contains(section.address, section.size))
      return isa::failure("section " + section.name + " lies too far out");
    imageBytes = std::max(imageBytes, section.address + section.size);
  }
  allocation = memory.allocate(imageBytes + alignment);
  if (!allocation)
    return isa::failure("there is no room to load it");
  loadAddress = llvm::alignTo(reinterpret_cast<u64>(allocation), alignment);
  for (const isa::Section& section : codeObject.sections())
    std::ranges::copy(section.bytes, reinterpret_cast<u8*>(loadAddress + section.address));
  return llvm::Error::success();
}

/// What a relocation writes, and how many bytes of it: 0 if its type is not supported.
static std::pair<u64, size_t> patchFor(u32 type, u64 target, u64 place) {
  using namespace llvm::ELF;
  switch (type) {
  case R_AMDGPU_RELATIVE64:
  case R_AMDGPU_ABS64:
    return {target, 8};
  case R_AMDGPU_ABS32_LO:
    return {target, 4};
  case R_AMDGPU_ABS32_HI:
    return {target >> 32, 4};
  case R_AMDGPU_REL64:
    return {target - place, 8};
  case R_AMDGPU_REL32:
  case R_AMDGPU_REL32_LO:
    return {target - place, 4};
  case R_AMDGPU_REL32_HI:
    return {(target - place) >> 32, 4};
  default:
    return {0, 0};
  }
}

llvm::Error Program::relocate() {
  for (const isa::Relocation& relocation : codeObject.relocations()) {
    if (relocation.type == llvm::ELF::R_AMDGPU_NONE)
      continue;
    if (relocation.type != llvm::ELF::R_AMDGPU_RELATIVE64 && !relocation.symbolAddress)
      return isa::failure("undefined symbol " + relocation.symbolName);
    const u64 place = loadAddress + relocation.address;
    const u64 target = loadAddress + relocation.symbolAddress.value_or(0) + relocation.addend;
    const auto [value, bytes] = patchFor(relocation.type, target, place);
    if (bytes == 0)
      return isa::failure("relocation type " + llvm::Twine(relocation.type) + " needs a linker");
    if (!AddressRange{0, imageBytes}.contains(relocation.address, bytes))
      return isa::failure("a relocation lies outside the image");
    std::memcpy(reinterpret_cast<void*>(place), &value, bytes);
  }
  return llvm::Error::success();
}

CodeCache& Program::code(Flavour flavour) {
  const std::scoped_lock lock(mutex);
  return caches.try_emplace(flavour, *this, flavour).first->second;
}

std::string Program::sourceOf(u64 address) {
  const std::scoped_lock lock(mutex);
  if (!sourceLines)
    sourceLines = std::make_unique<isa::SourceLines>(codeObject);
  std::string text;
  for (const isa::SourceFrame& frame : sourceLines->framesAt(address))
    if (frame.line != 0)
      text += fmt::format("{}{}:{}:{}", text.empty() ? "" : ", inlined at ", frame.file, frame.line,
                          frame.column);
  return text;
}

std::string Program::describe(u64 address) {
  const isa::Section* section = codeObject.sectionAt(address);
  if (!section)
    return fmt::format("address {:#x}", address);
  const std::string offset =
      fmt::format("{}+{:#x}", section->name.str(), address - section->address);
  const std::string source = sourceOf(address);
  return source.empty() ? offset : fmt::format("{} ({})", offset, source);
}

} // namespace ldsrace::sim
