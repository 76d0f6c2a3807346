// The opcode's name gives the kind of instruction, and its MCInstrDesc sorts the operands into
// destinations, sources (those with a register class) and fields such as offsets and modifiers.
#include "isa/describer.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>

#include <optional>

using namespace llvm;

namespace ldsrace::isa {
namespace {

using Field = std::optional<int64_t>;

struct Operands {
  SmallVector<Operand, 6> sources;
  SmallVector<Field, 12> fields;

  [[nodiscard]] Field field(size_t index) const {
    return index < fields.size() ? fields[index] : std::nullopt;
  }
};

Field valueOf(const MCOperand& operand) {
  int64_t value = 0;
  if (operand.isImm())
    return operand.getImm();
  if (operand.isExpr() && operand.getExpr()->evaluateAsAbsolute(value))
    return value;
  return std::nullopt;
}

Operand constantOperand(Field value) {
  if (!value || !(isInt<32>(*value) || isUInt<32>(*value)))
    return {};
  return {Operand::Kind::Constant, *value < 0, {}, static_cast<uint32_t>(*value)};
}

/// LLVM names a tuple after its parts: `VGPR4_VGPR5`.
RegisterRange rangeNamed(StringRef name) {
  constexpr std::pair<StringLiteral, unsigned> files[] = {
      {"SGPR", 0}, {"VGPR", reg::vgpr0}, {"AGPR", reg::agpr0}, {"TTMP", reg::ttmp0}};
  for (auto [prefix, base] : files) {
    StringRef rest = name;
    unsigned number = 0;
    if (rest.consume_front(prefix) && !rest.consumeInteger(10, number))
      return {base + number, static_cast<unsigned>(name.count(prefix))};
  }
  RegisterRange special = StringSwitch<RegisterRange>(name)
                              .StartsWith("VCC", {reg::vcc, 2})
                              .StartsWith("EXEC", execMask)
                              .StartsWith("FLAT_SCR", {reg::flatScratch, 2})
                              .StartsWith("XNACK_MASK", {reg::xnackMask, 2})
                              .StartsWith("M0", {reg::m0, 1})
                              .Case("SCC", {reg::scc, 1})
                              .Case("SRC_SCC", {reg::scc, 1})
                              .Default({});
  if (special.count == 2 && (name.contains("_LO") || name.contains("_HI")))
    return {special.first + (name.contains("_HI") ? 1U : 0U), 1};
  return special;
}

/// The registers of a pair that op_sel and op_sel_hi pick.
RegisterRange selectedHalves(RegisterRange pair, int64_t modifiers) {
  bool lowTakesHigh = (modifiers & 4) != 0;
  bool highTakesHigh = (modifiers & 8) != 0;
  if (pair.count != 2 || lowTakesHigh != highTakesHigh)
    return pair;
  return {pair.first + (lowTakesHigh ? 1U : 0U), 1};
}

RegisterRange upToLastSgpr(RegisterRange range) {
  return range.first < reg::sgprCount ? RegisterRange(range.first, reg::sgprCount - range.first)
                                      : range;
}

void describeControl(const Opcode& opcode, Operands& operands, Instruction& result) {
  constexpr int64_t abortTrap = 2;
  Field field = operands.field(0);
  if (opcode.isTrap && field == abortTrap)
    result.control = Control::End;
  if (!field)
    return;
  if (result.control == Control::Wait)
    result.wait = {static_cast<uint8_t>((*field & 0xf) | ((*field >> 10) & 0x30)),
                   static_cast<uint8_t>((*field >> 8) & 0xf)};
  else if (result.control == Control::IndexingOn)
    operands.sources.push_back(constantOperand(field));
  else if (is_contained({Control::Branch, Control::ConditionalBranch, Control::Call},
                        result.control))
    result.branchOffset = 4 * static_cast<int16_t>(*field);
}

/// The last field picks bits of a hardware register. One before it is the value, if that is
/// constant.
void describeModeChange(const Operands& operands, Instruction& result) {
  constexpr unsigned modeRegister = 1;
  constexpr uint64_t vskipAndIndexing = 3 << 27;
  Field place = operands.fields.empty() ? Field() : operands.fields.back();
  Field value = operands.fields.size() > 1 ? operands.field(0) : Field();
  auto reaches = [&](uint64_t bits) {
    if (!place || (*place & 63) != modeRegister)
      return !place;
    bits &= maskTrailingOnes<uint64_t>((*place >> 11 & 31) + 1);
    return ((bits << (*place >> 6 & 31)) & vskipAndIndexing) != 0;
  };
  result.writesIssueMode = reaches(-1);
  result.maySetIssueMode = reaches(value.value_or(-1));
}

void describeLds(const Opcode& opcode, const Operands& operands, Instruction& result) {
  LdsAccess& lds = result.lds;
  if (lds.kind == LdsAccess::Kind::None || lds.kind == LdsAccess::Kind::Unknown)
    return;
  for (unsigned index = 0; index < lds.offsetCount; ++index) {
    Field offset = operands.field(index);
    if (!offset)
      lds.kind = LdsAccess::Kind::Unknown;
    else if (result.memory == MemoryClass::Ds)
      lds.offsets[index] = static_cast<uint16_t>(*offset) * opcode.offsetScale;
    else
      lds.offsets[index] = SignExtend32<13>(*offset);
  }
  ArrayRef<Operand> rest = operands.sources;
  if (lds.base == LdsAccess::Base::M0) {
    lds.address = {reg::m0, 1};
    result.reads.add(lds.address);
  } else if (!rest.empty()) {
    lds.address = rest.front().registers;
    rest = rest.drop_front();
  }
  if (lds.kind != LdsAccess::Kind::AsyncLoad)
    for (auto [data, source] : zip(lds.data, rest))
      data = source.registers;
}

/// Brings the sources into the order a, b, c of the formula.
void arrangeSources(const Opcode& opcode, Operands& operands, Instruction& result) {
  using Syntax = Formula::Syntax;
  using Shape = Formula::Shape;
  Formula& formula = result.formula;
  auto& sources = operands.sources;
  if (Field field = operands.field(0); field && opcode.isSignedShortConstant)
    sources.push_back(constantOperand(static_cast<int16_t>(*field)));
  else if (field && opcode.isUnsignedShortConstant)
    sources.push_back(constantOperand(static_cast<uint16_t>(*field)));
  else if (formula.shape == Shape::TruthTable && field)
    formula.constant = static_cast<uint8_t>(*field);
  else if (result.isVector && any_of(operands.fields, [](Field value) { return value != 0; }))
    formula = {}; // Clamped or negated.
  if (formula.shape == Shape::SelectLanes && sources.size() == 2)
    sources.push_back(Operand::ofRegisters({reg::vcc, 2}));

  sources.resize(std::max(sources.size(), result.sources.size()));
  std::copy_n(sources.begin(), result.sources.size(), result.sources.begin());
  auto& [a, b, c] = result.sources;
  switch (formula.syntax) {
  case Syntax::Plain:
    break;
  case Syntax::Reversed:
    std::swap(a, b);
    break;
  case Syntax::DestinationIsA:
    b = std::exchange(a, Operand::ofRegisters(result.destination));
    result.reads.add(result.destination);
    break;
  case Syntax::DestinationIsB:
    b = Operand::ofRegisters(result.destination);
    break;
  case Syntax::ConstantIsB:
    c = std::exchange(b, constantOperand(formula.constant));
    break;
  case Syntax::FieldIsPackedInB:
    if (unsigned width = (b.constant >> 16) & 0x7f; b.kind == Operand::Kind::Constant && width < 32)
      c = constantOperand(width);
    break;
  case Syntax::SccIsC:
    c = Operand::ofRegisters({reg::scc, 1});
    break;
  }
}

} // namespace

const Opcode& Describer::opcodeOf(unsigned number) {
  auto [entry, isNew] = opcodes.try_emplace(number);
  if (isNew)
    entry->second = classifyOpcode(target.instructions->getName(number));
  return entry->second;
}

Operand Describer::registerOperand(unsigned number) {
  auto [entry, isNew] = registers.try_emplace(number);
  if (!isNew)
    return entry->second;
  StringRef name = target.registers->getName(number);
  RegisterRange range = rangeNamed(name) & RegisterRange(0, reg::count);
  if (name == "SRC_SHARED_BASE")
    entry->second.kind = Operand::Kind::SharedAperture;
  else if (name == "SRC_SHARED_LIMIT")
    entry->second.kind = Operand::Kind::SharedLimit;
  else if (name == "SRC_VCCZ")
    entry->second.registers = {reg::vcc, 2};
  else if (name == "SRC_EXECZ")
    entry->second.registers = execMask;
  else if (!range.empty())
    entry->second = Operand::ofRegisters(range);
  return entry->second;
}

Instruction Describer::describe(const MCInst& instruction) {
  const MCInstrDesc& layout = target.instructions->get(instruction.getOpcode());
  const Opcode& opcode = opcodeOf(instruction.getOpcode());
  Instruction result = opcode.prototype;
  Operands operands;
  auto reach = [&](RegisterRange range) { return result.isIndexed ? upToLastSgpr(range) : range; };

  // The disassembler leaves out some trailing operands, and adds others.
  unsigned operandCount = std::min(instruction.getNumOperands(), layout.getNumOperands());
  for (unsigned index = 0; index < operandCount; ++index) {
    const MCOperand& given = instruction.getOperand(index);
    if (!given.isReg() && layout.operands()[index].RegClass < 0) {
      operands.fields.push_back(valueOf(given));
      continue;
    }
    Operand operand =
        given.isReg() ? registerOperand(given.getReg()) : constantOperand(valueOf(given));
    RegisterRange range = operand.registers;
    if (index < layout.getNumDefs() || (index == 0 && opcode.writesIndexedSource)) {
      if (opcode.returnsHalfOfData)
        range.count /= 2;
      if (index == 0)
        result.destination = range;
      result.writes.add(opcode.writesIndexedSource ? reach(range) : range);
    } else if (layout.getOperandConstraint(index, MCOI::TIED_TO) >= 0) {
      if (!opcode.keepsHalfOfDestination)
        result.reads.add(range);
    } else {
      if (opcode.selectsHalves && !operands.fields.empty())
        range = selectedHalves(range, operands.fields.back().value_or(0));
      result.reads.add(opcode.writesIndexedSource ? range : reach(range));
      operands.sources.push_back(operand);
    }
  }
  for (MCPhysReg implicit : layout.implicit_uses())
    // Only before gfx9 did M0 bound the addresses of DS instructions.
    if (RegisterRange range = registerOperand(implicit).registers;
        range.first != reg::m0 || result.memory != MemoryClass::Ds)
      result.reads.add(range);
  if (result.control != Control::SetVskip) // LLVM has it write SCC, like other comparisons.
    for (MCPhysReg implicit : layout.implicit_defs())
      result.writes.add(registerOperand(implicit).registers);
  if (result.formula.shape == Formula::Shape::CompareLanes && result.destination.empty())
    result.destination = {reg::vcc, 2};

  if (opcode.setsHardwareRegister)
    describeModeChange(operands, result);
  describeControl(opcode, operands, result);
  describeLds(opcode, operands, result);
  arrangeSources(opcode, operands, result);
  return result;
}

} // namespace ldsrace::isa
