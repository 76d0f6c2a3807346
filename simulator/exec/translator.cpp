#include "simulator/exec/translator.h"

#include "simulator/exec/branch.h"

#include <fmt/format.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/StringSaver.h>

namespace ldsrace::sim {

/// Bounds the work spent on code that may never run.
static constexpr u32 longestBlock = 1024;

static void stopAtUnknown(Wave&, const MicroOp* op) {
  throw WaveFault{Fault::Kind::UnknownInstruction, op->address, &op->kept<char>()};
}

static void announceInstruction(Wave& wave, const MicroOp& op) {
  wave.group->observer->beginInstruction({wave.index, op.address});
}

LDSRACE_INLINE static Choice choiceOf(const Wave& wave, const MicroOp& op) {
  return {wave.get<u64>(op.scalars[0]), wave.get<u64>(op.scalars[1])};
}

static void announce(Wave& wave, const MicroOp& op, const CodeSpan& span) {
  wave.group->observer->beginSpan(wave.index, span, wave.exec(), choiceOf(wave, op));
}

template <bool hasChoice>
[[gnu::noinline]] static void announceSpan(Wave& wave, const MicroOp* op) {
  wave.group->observer->beginSpan(wave.index, op->kept<CodeSpan>(), wave.exec(),
                                  hasChoice ? choiceOf(wave, *op) : Choice());
  [[clang::musttail]] return op[1].run(wave, op + 1);
}

template <bool hasChoice>
static void announceComputation(Wave& wave, const MicroOp* op) {
  Trail& trail = *wave.trail;
  if (trail.next >= trail.limit) [[clang::musttail]]
    return announceSpan<hasChoice>(wave, op);
  *trail.next++ = {&op->kept<CodeSpan>(), wave.exec(), hasChoice ? choiceOf(wave, *op) : Choice()};
  [[clang::musttail]] return op[1].run(wave, op + 1);
}

static bool onlyComputes(const isa::Instruction& instruction) {
  using enum isa::Control;
  return instruction.memory == isa::MemoryClass::None && instruction.wait == isa::WaitCounts() &&
         !llvm::is_contained({Wait, Barrier, End}, instruction.control);
}

/// The same instruction with each index.
using IndexedSpans = std::array<CodeSpan, 256>;

/// A vector instruction takes the low byte of M0. A scalar one takes all, and so is out of range.
template <bool isVector>
static void announceIndexedSpan(Wave& wave, const MicroOp& op) {
  const u32 m0 = wave.scalars[scalar::m0];
  announce(wave, op, op.kept<IndexedSpans>()[isVector ? m0 & 0xff : std::min(m0, 0xffU)]);
}

const MicroOp* Translator::translateBlock() {
  while (!blockEnded) {
    const size_t opsBefore = ops.size();
    try {
      translateInstruction();
    } catch (const Refusal& refusal) {
      ops.resize(opsBefore);
      emit(control<stopAtUnknown>, {.immediate = keepText(refusal.cause)});
      break;
    }
    if (!blockEnded && ordinal == longestBlock)
      emitJump(*this, nextAddress);
  }
  auto* stored = static_cast<MicroOp*>(cache.storage.Allocate(ops.size() * sizeof(MicroOp), 64));
  std::ranges::uninitialized_copy(ops, std::span(stored, ops.size()));
  return stored;
}

void Translator::translateInstruction() {
  address = nextAddress;
  nextAddress += sizeof(u32);
  ++ordinal;
  temporariesUsed = 0;

  const isa::Section* section = program().object().sectionAt(address);
  if (!section || !section->isCode || address + 4 > section->address + section->size)
    throw Refusal{"execution left the code"};
  const llvm::ArrayRef bytes(reinterpret_cast<const u8*>(program().base() + address),
                             section->address + section->size - address);
  words = {};
  std::memcpy(words.data(), bytes.data(), std::min(bytes.size(), sizeof(words)));
  const std::optional<isa::Decoded> decoded = program().disassembler->decode(bytes);
  if (!decoded)
    throw Refusal{fmt::format("invalid instruction {:#010x}", words[0])};
  nextAddress = address + decoded->length;

  name = program().disassembler->mnemonic(*decoded);
  for (const std::string_view suffix : {"_e32", "_e64", "_sdwa", "_dpp"})
    if (name.ends_with(suffix))
      name.resize(name.size() - suffix.size());
  const InstructionTable::Translation* translation = InstructionTable::get().find(name);
  if (!translation)
    throw Refusal{"unimplemented instruction " + name};
  if (currentMode.skipsVectors() && !name.starts_with("s_"))
    return;
  if (flavour().lockstep)
    emit(control<yieldIfDue>, {});
  if (flavour().observed)
    addToSpan(*decoded);
  if (flavour().observesEveryInstruction)
    emit(plain<announceInstruction>, {});
  (*translation)(*this);
}

std::optional<std::array<ScalarOperand, 2>> Translator::choiceOperands() const {
  auto source = [&](unsigned code) { return scalarSource(code, qwordType); };
  if (name == "v_cndmask_b32")
    return std::array{source(flag(31) ? field(58, 50) : scalar::vcc), ScalarOperand()};
  if (name.starts_with("s_cselect_"))
    return std::array{ScalarOperand{scalar::scc}, ScalarOperand()};
  if (llvm::is_contained({"s_and_b64", "s_andn2_b64", "s_or_b64", "s_orn2_b64"}, name) &&
      field(22, 16) != scalar::exec)
    return std::array{source(field(7, 0)), source(field(15, 8))};
  return std::nullopt;
}

u8 Translator::indexedOperands() const {
  constexpr u8 firstSource = 1;
  constexpr u8 destination = 8;
  return name.starts_with("s_movrels")   ? firstSource
         : name.starts_with("s_movreld") ? destination
         : name.starts_with("v_")        ? currentMode.indexedOperands()
                                         : 0;
}

void Translator::addToSpan(const isa::Decoded& decoded) {
  std::unique_ptr<isa::Describer>& describer = cache.program.describer;
  if (!describer)
    describer = std::make_unique<isa::Describer>(program().disassembler->target());
  const isa::Instruction instruction = describer->describe(decoded.instruction);
  // Between two constants, nothing that is left out could have mattered.
  const bool hasOptions =
      !instruction.sources[0].registers.empty() || !instruction.sources[1].registers.empty();
  const auto choice = hasOptions ? choiceOperands() : std::nullopt;
  CodeSpan alone{.begin = static_cast<u32>(address),
                 .end = static_cast<u32>(nextAddress),
                 .skipsVectors = currentMode.skipsVectors(),
                 .indexedOperands = indexedOperands()};
  MicroOp announcement{.scalars = choice.value_or(std::array<ScalarOperand, 2>())};
  if (alone.indexedOperands != 0) {
    IndexedSpans spans;
    for (auto [index, own] : llvm::enumerate(spans)) {
      own = alone;
      own.index = index;
      own.serial = cache.spanCount++;
    }
    announcement.immediate = keep(spans);
    emit(instruction.isVector ? plain<announceIndexedSpan<true>>
                              : plain<announceIndexedSpan<false>>,
         announcement);
    span.reset();
    return;
  }
  const bool needsNewExec = span && span->changedExec && instruction.isVector;
  if (!span || choice || span->mode != currentMode ||
      (needsNewExec && !span->canBeAnnouncedLater()) ||
      instruction.wait.vm != isa::WaitCounts::maxVm ||
      instruction.lds.kind == isa::LdsAccess::Kind::AsyncLoad) {
    alone.serial = cache.spanCount++;
    announcement.immediate = keep(alone);
    span = {reinterpret_cast<CodeSpan*>(announcement.immediate), currentMode, ops.size(),
            choice.has_value()};
    emit(choice ? control<announceComputation<true>> : control<announceComputation<false>>,
         announcement);
  } else if (needsNewExec) {
    std::rotate(&ops[span->announcement], &ops[span->announcement] + 1, std::to_address(ops.end()));
    span->announcement = ops.size() - 1;
    span->changedExec = false;
  }
  if (!onlyComputes(instruction))
    ops[span->announcement].run = span->hasChoice ? announceSpan<true> : announceSpan<false>;
  span->code->end = nextAddress;
  span->hasVectorInstruction |= instruction.isVector;
  span->changedExec |= instruction.writes.overlaps(isa::execMask);
  if (instruction.control == isa::Control::Barrier)
    span.reset();
}

std::map<std::string, u64> Translator::findUnsupported(CodeCache& cache) {
  const std::scoped_lock lock(cache.program.mutex);
  std::map<std::string, u64> counts;
  for (const isa::Section& section : cache.program.object().sections()) {
    Translator translator(cache, section.address, {});
    while (section.isCode && translator.nextAddress < section.address + section.size) {
      try {
        translator.ops.clear();
        translator.translateInstruction();
      } catch (const Refusal& refusal) {
        ++counts[refusal.cause];
      }
    }
  }
  return counts;
}

static u64 inlineFloat(unsigned index, OperandType type) {
  // The last is 1 / (2 * pi), which the hardware rounds down in 64 bits.
  constexpr std::array<f64, 9> values{0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3};
  const f64 value = values[index];
  if (type.bits == 64)
    return std::bit_cast<u64>(value);
  if (type.kind == OperandType::Kind::BrainFloat)
    return std::bit_cast<u32>(static_cast<f32>(value)) >> 16;
  if (type.bits == 16 && type.isFloat())
    return std::bit_cast<u16>(static_cast<_Float16>(value));
  return std::bit_cast<u32>(static_cast<f32>(value));
}

ScalarOperand Translator::scalarSource(unsigned code, OperandType type) const {
  if (code < 128)
    return {static_cast<u16>(code)};
  if (code <= 192)
    return ScalarOperand::of(code - 128);
  if (code <= 208)
    return ScalarOperand::of(192 - i64{code});
  if (code >= 240 && code <= 248)
    return ScalarOperand::of(inlineFloat(code - 240, type));
  switch (code) {
  case 235:
    return ScalarOperand::of(ldsAperture);
  case 236:
    return ScalarOperand::of(ldsAperture + UINT32_MAX);
  case 237:
    return ScalarOperand::of(scratchAperture);
  case 238:
    return ScalarOperand::of(scratchAperture + UINT32_MAX);
  case 253:
    return {scalar::scc};
  case operand::literal:
    if (type.bits == 64 && type.isFloat())
      return ScalarOperand::of(u64{words[1]} << 32);
    if (type.kind == OperandType::Kind::Signed)
      return ScalarOperand::of(i64{static_cast<i32>(words[1])});
    return ScalarOperand::of(words[1]);
  default:
    refuse(fmt::format("operand code {}", code));
  }
}

void Translator::emit(Handler handler, MicroOp op) {
  op.run = flavour().avx512 ? handler.avx512 : handler.avx2;
  op.address = address;
  op.ordinal = ordinal;
  op.mode = currentMode;
  ops.push_back(op);
}

RowId Translator::temporary(unsigned rowCount) {
  temporariesUsed += rowCount;
  if (temporariesUsed > RowId::temporaryCount)
    refuse("so many modifiers");
  return RowId::temporary(temporariesUsed - rowCount);
}

u64 Translator::keepText(const std::string& text) {
  return reinterpret_cast<u64>(llvm::StringSaver(cache.storage).save(text).data());
}

void Translator::refuse(const std::string& feature) const {
  throw Refusal{fmt::format("unimplemented instruction {} with {}", name, feature)};
}

void InstructionTable::add(const llvm::Twine& mnemonic, Translation translation) {
  llvm::SmallString<48> buffer;
  byMnemonic[mnemonic.toStringRef(buffer)] = std::move(translation);
}

void InstructionTable::addFamily(llvm::StringRef prefix, Translation translation) {
  byPrefix.emplace_back(prefix, std::move(translation));
}

const InstructionTable::Translation* InstructionTable::find(llvm::StringRef mnemonic) const {
  if (const auto found = byMnemonic.find(mnemonic); found != byMnemonic.end())
    return &found->second;
  for (const auto& [prefix, translation] : byPrefix)
    if (mnemonic.starts_with(prefix))
      return &translation;
  return nullptr;
}

} // namespace ldsrace::sim
