#include "driver/waitcheck/object_code.h"

#include "isa/error.h"
#include "isa/metadata.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>

using namespace llvm;
namespace endian = llvm::support::endian;

namespace ldsrace::driver {
namespace {

/// s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0), with which every compiled function begins.
constexpr uint32_t drainAll = 0xbf8c0000;
/// Firmware that preloads kernel arguments skips this much code, which loads them otherwise.
constexpr uint64_t preloadHeaderBytes = 256;

/// Whether a word may come just before a function: s_nop 0, s_endpgm, s_trap 2, s_setpc_b64,
/// s_branch, or zero fill.
bool mayPrecedeFunction(uint32_t word) {
  return is_contained({0xbf800000U, 0xbf810000U, 0xbf920002U, 0U}, word) || word >> 8 == 0xbe801d ||
         word >> 16 == 0xbf82;
}

waitcheck::Routine routineOf(const isa::Kernel& kernel, const isa::KernelMetadata& metadata) {
  const amdhsa::kernel_descriptor_t& descriptor = kernel.descriptor;
  waitcheck::Routine routine{.entries = {kernel.entryAddress}};
  if ((descriptor.kernarg_preload & amdhsa::KERNARG_PRELOAD_SPEC_LENGTH) != 0)
    routine.entries.push_back(kernel.entryAddress + preloadHeaderBytes);
  routine.isCompiled = metadata.isFromCompiler;
  routine.isThreadgroupSplit =
      (descriptor.compute_pgm_rsrc3 & amdhsa::COMPUTE_PGM_RSRC3_GFX90A_TG_SPLIT) != 0;
  uint32_t settings = descriptor.compute_pgm_rsrc2;
  routine.hasScratch = (settings & amdhsa::COMPUTE_PGM_RSRC2_ENABLE_PRIVATE_SEGMENT) != 0;
  constexpr uint32_t groupIds = amdhsa::COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_X |
                                amdhsa::COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Y |
                                amdhsa::COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_ID_Z;
  constexpr uint32_t userSgprCount = 0x3e;
  if ((settings & amdhsa::COMPUTE_PGM_RSRC2_ENABLE_SGPR_WORKGROUP_INFO) != 0)
    routine.waveInfo = {(settings & userSgprCount) / 2 + std::popcount(settings & groupIds), 1};
  routine.workgroup = {
      .threadLimit = metadata.maxWorkgroupSize,
      .idCount = 1U + AMDHSA_BITS_GET(settings, amdhsa::COMPUTE_PGM_RSRC2_ENABLE_VGPR_WORKITEM_ID),
      .staticLdsBytes = descriptor.group_segment_fixed_size};
  if (metadata.requiredWorkgroupSize && !is_contained(*metadata.requiredWorkgroupSize, 0U))
    routine.workgroup.shape = metadata.requiredWorkgroupSize;
  return routine;
}

} // namespace

ObjectCode::ObjectCode(const isa::CodeObject& object) : object(object) {
  if (object.isRelocatable())
    applyRelocations();
}

/// Only those that branches and calls use. An undefined symbol is put far outside the code.
void ObjectCode::applyRelocations() {
  constexpr int64_t farAway = 0x7fff0000;
  append_range(relocatedFile, arrayRefFromStringRef(object.bytes()));
  for (const isa::Relocation& relocation : object.relocations()) {
    ArrayRef<uint8_t> place = bytesFrom(relocation.address);
    if (place.size() < 4)
      continue;
    uint8_t* target = &relocatedFile[place.data() - relocatedFile.data()];
    auto distance =
        static_cast<int64_t>(relocation.symbolAddress ? *relocation.symbolAddress +
                                                            relocation.addend - relocation.address
                                                      : farAway);
    if (relocation.type == ELF::R_AMDGPU_REL32_LO || relocation.type == ELF::R_AMDGPU_REL32)
      endian::write32le(target, distance);
    else if (relocation.type == ELF::R_AMDGPU_REL16 && isInt<18>(distance - 4))
      endian::write16le(target, (distance - 4) / 4);
    else if (relocation.type == ELF::R_AMDGPU_REL16)
      endian::write32le(target, ~0U); // Not an instruction, and so a gap.
  }
}

ArrayRef<uint8_t> ObjectCode::bytesFrom(uint64_t address) const {
  const isa::Section* section = object.sectionAt(address);
  if (!section || !section->isCode || section->bytes.empty() || address % 4 != 0 ||
      !isUInt<47>(address))
    return {};
  ArrayRef<uint8_t> bytes = section->bytes;
  if (!relocatedFile.empty())
    bytes = ArrayRef(relocatedFile).slice(section->fileOffset, bytes.size());
  return bytes.drop_front(address - section->address);
}

Expected<std::vector<NamedRoutine>> ObjectCode::kernels() const {
  Expected<StringMap<isa::KernelMetadata>> metadata = isa::readMetadata(object);
  if (!metadata)
    return metadata.takeError();
  std::vector<NamedRoutine> routines;
  for (const isa::Kernel& kernel : object.kernels()) {
    routines.push_back({kernel.name.str(), routineOf(kernel, (*metadata)[kernel.name])});
    metadata->erase(kernel.name);
  }
  if (!metadata->empty())
    return isa::failure("kernel '" + metadata->begin()->first() + "' has no descriptor");
  if (routines.empty() && !hasFunctionSymbols())
    for (const isa::Section& section : object.sections())
      if (section.isCode && any_of(section.bytes, [](uint8_t byte) { return byte != 0; })) {
        routines.push_back({section.name.str(), {.entries = {section.address}}});
        for (const isa::Symbol& symbol : object.symbols())
          if (symbol.isGlobal && symbol.address != section.address &&
              object.sectionAt(symbol.address) == &section)
            routines.push_back({symbol.name.str(), {.entries = {symbol.address}}});
      }
  return routines;
}

bool ObjectCode::isPlainFunction(const isa::Symbol& symbol) const {
  return symbol.kind == isa::Symbol::Kind::Function &&
         !std::ranges::binary_search(object.kernels(), symbol.address, {},
                                     &isa::Kernel::entryAddress);
}

bool ObjectCode::hasFunctionSymbols() const {
  return any_of(object.symbols(), [&](const isa::Symbol& each) { return isPlainFunction(each); });
}

void ObjectCode::findFunctions() {
  auto add = [&](std::string name, uint64_t address) {
    ArrayRef<uint8_t> bytes = bytesFrom(address);
    bool isCompiled = bytes.size() >= 4 && endian::read32le(bytes.data()) == drainAll;
    foundFunctions.push_back(
        {std::move(name), {.entries = {address}, .isKernel = false, .isCompiled = isCompiled}});
  };
  for (const isa::Symbol& symbol : object.symbols())
    if (isPlainFunction(symbol))
      add(symbol.name.str(), symbol.address);
  for (const isa::Section& section : object.sections()) {
    uint32_t previous = 0;
    for (size_t offset = 0; section.isCode && offset + 4 <= section.bytes.size(); offset += 4) {
      uint32_t word = endian::read32le(&section.bytes[offset]);
      if (word == drainAll && mayPrecedeFunction(previous) &&
          !object.functionAt(section.address + offset))
        add("function_" + utohexstr(offset, /*LowerCase=*/true), section.address + offset);
      previous = word;
    }
  }
  allFunctionsLookCompiled =
      all_of(foundFunctions, [](const NamedRoutine& each) { return each.routine.isCompiled; });
}

const std::vector<NamedRoutine>& ObjectCode::functions() {
  std::call_once(functionsAreFound, [&] { findFunctions(); });
  return foundFunctions;
}

bool ObjectCode::callsFollowConvention() {
  return !functions().empty() && allFunctionsLookCompiled;
}

void ObjectCode::Reader::decode(uint64_t address, uint64_t limit,
                                std::vector<waitcheck::Step>& steps) {
  // Look-ups miss the processor's cache, so a second cursor runs ahead of them.
  constexpr ptrdiff_t lead = 128;
  ArrayRef<uint8_t> bytes = code.bytesFrom(address);
  const uint8_t* ahead = bytes.begin();
  auto prefetch = [&] {
    if (bytes.end() - ahead >= 8)
      ahead += cache.prefetch(ahead);
  };
  while (ahead - bytes.begin() < lead && bytes.end() - ahead >= 8)
    prefetch();
  while (address < limit) {
    prefetch();
    isa::CachedInstruction found = cache.decode(bytes);
    __builtin_prefetch(found.instruction());
    if (found.length == 0)
      return;
    waitcheck::Step& step = steps.emplace_back();
    step = {found.instruction(), address, found.length, found.traits};
    if (step.endsBlock())
      return;
    address += found.length;
    bytes = bytes.drop_front(found.length);
  }
}

} // namespace ldsrace::driver
