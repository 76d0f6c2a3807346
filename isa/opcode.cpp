#include "isa/opcode.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace ldsrace::isa {
namespace {

using Kind = LdsAccess::Kind;
using Base = LdsAccess::Base;

bool startsWithAny(StringRef name, std::initializer_list<StringRef> prefixes) {
  return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

/// The suffixes that name an encoding are in lower case.
StringRef withoutSuffixes(StringRef name) {
  size_t lower = name.find_if([](char letter) { return isLower(letter); });
  return lower == StringRef::npos ? name : name.take_front(name.rfind('_', lower));
}

MemoryClass memoryClassOf(StringRef name) {
  if (startsWithAny(name, {"BUFFER_", "TBUFFER_", "GLOBAL_", "SCRATCH_", "IMAGE_"}))
    return MemoryClass::Vector;
  if (name.starts_with("FLAT_"))
    return MemoryClass::Flat;
  if (name.starts_with("DS_"))
    return MemoryClass::Ds;
  if (startsWithAny(name, {"S_LOAD_", "S_STORE_", "S_BUFFER_", "S_SCRATCH_", "S_ATOMIC_",
                           "S_DCACHE_", "S_ATC_", "S_MEMTIME", "S_MEMREALTIME", "S_SENDMSG"}))
    return MemoryClass::Scalar;
  return MemoryClass::None;
}

Control controlOf(StringRef name) {
  if (name.ends_with("_FORK") || name == "S_CBRANCH_JOIN" || name.starts_with("S_RFE_"))
    return Control::Unsupported;
  return StringSwitch<Control>(name)
      .Case("S_WAITCNT", Control::Wait)
      .Case("S_BARRIER", Control::Barrier)
      .Case("S_BRANCH", Control::Branch)
      .StartsWith("S_CBRANCH_", Control::ConditionalBranch)
      .Case("S_CALL_B64", Control::Call)
      .Case("S_SWAPPC_B64", Control::IndirectCall)
      .Case("S_SETPC_B64", Control::IndirectJump)
      .StartsWith("S_ENDPGM", Control::End)
      .Case("S_SETVSKIP", Control::SetVskip)
      .Case("S_SET_GPR_IDX_ON", Control::IndexingOn)
      .Case("S_SET_GPR_IDX_OFF", Control::IndexingOff)
      .StartsWith("S_SET_GPR_IDX_", Control::IndexingChange)
      .Default(Control::None);
}

Condition conditionOf(StringRef name) {
  return StringSwitch<Condition>(name)
      .Case("S_CBRANCH_SCC0", Condition::Scc0)
      .Case("S_CBRANCH_SCC1", Condition::Scc1)
      .Case("S_CBRANCH_VCCZ", Condition::VccZero)
      .Case("S_CBRANCH_VCCNZ", Condition::VccNonZero)
      .Case("S_CBRANCH_EXECZ", Condition::ExecZero)
      .Case("S_CBRANCH_EXECNZ", Condition::ExecNonZero)
      .Default(Condition::Other);
}

/// The size of the first type in a name such as `DS_READ_B64_TR_B16`, or zero.
unsigned typeBytes(StringRef name) {
  for (StringRef word : split(name, '_')) {
    unsigned bits = 0;
    if (!word.empty() && StringRef("BUIF").contains(word[0]) &&
        !word.drop_front().getAsInteger(10, bits))
      return bits / 8;
  }
  return 0;
}

/// The size in a name such as `FLAT_LOAD_USHORT` or `GLOBAL_LOAD_LDS_DWORDX4`.
unsigned transferBytes(StringRef name) {
  constexpr std::pair<StringLiteral, unsigned> sizes[] = {{"BYTE", 1}, {"SHORT", 2}, {"X2", 8},
                                                          {"F64", 8},  {"X3", 12},   {"X4", 16}};
  for (auto [word, bytes] : sizes)
    if (name.contains(word))
      return bytes;
  return 4;
}

/// `name` begins with the operation.
LdsAccess::Group groupOf(StringRef name) {
  using Group = LdsAccess::Group;
  return StringSwitch<Group>(name)
      .StartsWith("ADD", Group::Add)
      .StartsWith("SUB", Group::Add)
      .StartsWith("PK_ADD", Group::Add)
      .StartsWith("MIN", Group::Min)
      .StartsWith("MAX", Group::Max)
      .StartsWith("AND", Group::And)
      .StartsWith("OR", Group::Or)
      .StartsWith("XOR", Group::Xor)
      .StartsWith("INC", Group::Increment)
      .StartsWith("DEC", Group::Decrement)
      .Default(Group::None);
}

void classifyDs(StringRef name, Opcode& opcode) {
  name.consume_front("DS_");
  if (startsWithAny(name, {"NOP", "SWIZZLE_", "PERMUTE_", "BPERMUTE_", "GWS_"}))
    return;
  LdsAccess& lds = opcode.prototype.lds;
  bool isCounter = name == "APPEND" || name == "CONSUME";
  lds.bytes = isCounter || name.starts_with("PK_ADD_") ? 4 : typeBytes(name);
  bool isAtomic =
      isCounter || startsWithAny(name, {"ADD_", "SUB_", "RSUB_", "INC_", "DEC_", "MIN_", "MAX_",
                                        "AND_", "OR_", "XOR_", "MSKOR_", "CMPST_", "WRXCHG",
                                        "WRAP_", "PK_ADD_", "CONDXCHG32_"});
  lds.kind = StringSwitch<Kind>(name)
                 .StartsWith("READ", Kind::Read)
                 .StartsWith("WRITE", Kind::Write)
                 .Default(isAtomic ? Kind::Atomic : Kind::Unknown);
  if (lds.bytes == 0 || name.contains("SRC2"))
    lds.kind = Kind::Unknown;
  lds.group = groupOf(name);
  llvm::copy(name.rsplit('_').second.take_front(lds.type.size()), lds.type.begin());
  lds.laneStride = name.contains("ADDTID") ? 4 : 0;
  lds.base = isCounter || lds.laneStride != 0 ? Base::M0 : Base::Register;
  lds.offsetCount = startsWithAny(name, {"READ2", "WRITE2", "WRXCHG2"}) ? 2 : 1;
  if (lds.offsetCount == 2)
    opcode.offsetScale = lds.bytes * (name.contains("ST64") ? 64 : 1);
  opcode.prototype.writesMemory = lds.kind != Kind::Read;
}

LdsAccess flatAccess(StringRef name) {
  Kind kind = name.contains("_ATOMIC_")  ? Kind::Atomic
              : name.contains("_STORE_") ? Kind::Write
                                         : Kind::Read;
  StringRef operation = name.split("_ATOMIC_").second;
  auto bytes = static_cast<uint8_t>(transferBytes(name));
  std::array type{operation.starts_with("SM") ? 'I' : 'U', bytes == 8 ? '6' : '3'};
  if (startsWithAny(operation, {"SM", "UM"}))
    operation = operation.drop_front();
  LdsAccess::Group group = groupOf(operation);
  if (is_contained({LdsAccess::Group::And, LdsAccess::Group::Or, LdsAccess::Group::Xor}, group))
    type[0] = 'B';
  for (StringRef word : split(operation, '_'))
    if (startsWithAny(word, {"F16", "F32", "F64", "BF16"}))
      type = {word[0], word[1]};
  return {kind, group, Base::FlatPointer, bytes, 0, 1, type};
}

/// Bytes and shorts are extended to a dword, and three dwords take the room of four.
LdsAccess loadToLds(StringRef name) {
  if (!name.contains("_LOAD_"))
    return {Kind::Unknown};
  auto bytes = static_cast<uint8_t>(std::max(transferBytes(name), 4U));
  return {Kind::AsyncLoad, {}, Base::M0, bytes, std::bit_ceil(bytes), 1};
}

} // namespace

Opcode classifyOpcode(StringRef fullName) {
  StringRef name = withoutSuffixes(fullName);
  Opcode opcode;
  Instruction& instruction = opcode.prototype;
  instruction.memory = memoryClassOf(name);
  instruction.control = controlOf(name);
  instruction.condition = conditionOf(name);
  instruction.isVector = !name.starts_with("S_");
  instruction.ignoresExec = startsWithAny(name, {"V_READLANE", "V_READFIRSTLANE", "V_WRITELANE",
                                                 "V_NOP", "BUFFER_INV", "BUFFER_WB", "DS_GWS"});
  instruction.writesMemory = name.contains("_STORE_") || name.contains("_ATOMIC_");
  instruction.isIndexed = name.starts_with("S_MOVREL");
  instruction.tellsLanesApart =
      fullName.contains("_dpp") || name.contains("ADDTID") ||
      startsWithAny(name, {"V_MBCNT", "V_WRITELANE", "V_PERMLANE", "V_MFMA", "DS_PERMUTE",
                           "DS_BPERMUTE", "DS_SWIZZLE"});
  instruction.mayWritePart = name.starts_with("S_CMOV") || fullName.contains("_sdwa") ||
                             (instruction.isVector && name.contains("16") &&
                              formulaOf(name).shape == Formula::Shape::Unknown);
  if (!fullName.contains("_sdwa") && !fullName.contains("_dpp"))
    instruction.formula = formulaOf(name);

  if (instruction.memory == MemoryClass::Ds)
    classifyDs(name, opcode);
  else if (instruction.memory == MemoryClass::Flat)
    instruction.lds = flatAccess(name);
  else if (instruction.memory == MemoryClass::Vector && name.contains("_LDS"))
    instruction.lds = loadToLds(name);

  bool isShortConstant = startsWithAny(name, {"S_MOVK", "S_CMOVK", "S_ADDK", "S_MULK", "S_CMPK"});
  opcode.isUnsignedShortConstant = isShortConstant && name.ends_with("U32");
  opcode.isSignedShortConstant = isShortConstant && name.ends_with("I32");
  opcode.setsHardwareRegister = name.starts_with("S_SETREG");
  opcode.isTrap = name == "S_TRAP";
  opcode.keepsHalfOfDestination = instruction.memory != MemoryClass::None && name.contains("_D16");
  opcode.returnsHalfOfData = name.contains("CMPSWAP") && startsWithAny(name, {"BUFFER_", "S_"});
  opcode.selectsHalves = name.starts_with("V_PK_") && name.ends_with("_F32");
  opcode.writesIndexedSource = name.starts_with("S_MOVRELD");
  return opcode;
}

} // namespace ldsrace::isa
