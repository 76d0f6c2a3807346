// Branches, calls, waits, barriers and hardware registers (CDNA4 ISA, chapter 4).
#include "simulator/exec/branch.h"
#include "simulator/instructions/groups.h"
#include "simulator/instructions/late_loads.h"

#include <fmt/format.h>

namespace ldsrace::sim {
namespace {

u64 relativeTarget(const Translator& translator) {
  return translator.addressAfter() + 4 * i64{static_cast<i16>(translator.field(15, 0))};
}

ScalarOperand firstSource(const Translator& translator, OperandType type) {
  return translator.scalarSource(translator.field(7, 0), type);
}

u16 destination(const Translator& translator) { return translator.field(22, 16); }

void writeConstant(Wave& wave, const MicroOp& op) { wave.set(op.scalarResult, op.immediate); }

void emitReturnAddress(Translator& translator) {
  translator.emit(plain<writeConstant>,
                  {.scalarResult = destination(translator),
                   .immediate = translator.program().base() + translator.addressAfter()});
}

// A conditional branch keeps the block for a true condition in `immediate`, and the other in the
// second scalar's constant.

template <class Condition>
const Block& chooseBy(Wave& wave, const MicroOp& op) {
  // Left as a host branch, which predicts the guest's.
  if (Condition{}(wave, op)) [[likely]]
    return op.kept<Block>();
  return *reinterpret_cast<const Block*>(op.scalars[1].constant);
}

template <class Condition>
void emitChoice(Translator& translator, Condition, const Block& ifTrue, const Block& ifFalse,
                ScalarOperand operand = {}) {
  translator.emit(branch<chooseBy<Condition>>,
                  {.scalars = {operand, ScalarOperand::of(reinterpret_cast<u64>(&ifFalse))},
                   .immediate = reinterpret_cast<u64>(&ifTrue)});
  translator.endBlock();
}

/// Adds the branches that are taken if a register is zero, and if it is not.
template <class T>
void addBranches(InstructionTable& table, u16 id, const char* ifZero, const char* ifNonzero) {
  for (const bool takenIfZero : {true, false})
    table.add(takenIfZero ? ifZero : ifNonzero, [=](Translator& translator) {
      const Block& taken = translator.blockAt(relativeTarget(translator), translator.mode());
      const Block& next = translator.blockAt(translator.addressAfter(), translator.mode());
      emitChoice(
          translator,
          [](const Wave& wave, const MicroOp& op) { return wave.get<T>(op.scalars[0].id) == 0; },
          takenIfZero ? taken : next, takenIfZero ? next : taken, {id});
    });
}

const Block& findBlock(Wave& wave, u64 address, Mode mode) {
  auto& recent = wave.group->recentTargets;
  Block*& block = recent[address / 4 % recent.size()];
  if (!block || block->address != address || block->mode != mode) [[unlikely]]
    block = &wave.group->code->blockAt(address, mode);
  return *block;
}

const Block& indirectTarget(Wave& wave, const MicroOp& op) {
  const auto target = wave.get<u64>(op.scalars[0]);
  const u64 address = target - wave.group->code->program.base();
  if (address > UINT32_MAX) [[unlikely]]
    throw WaveFault{Fault::Kind::BadAddress, op.address, fmt::format("jump to {:#x}", target)};
  return findBlock(wave, address, op.mode);
}

/// The link may go to the registers that hold the target.
const Block& callTarget(Wave& wave, const MicroOp& op) {
  const Block& target = indirectTarget(wave, op);
  wave.set(op.scalarResult, op.immediate);
  return target;
}

template <ChooseBlock choose>
void translateIndirectJump(Translator& translator) {
  translator.emit(branch<choose>,
                  {.scalarResult = destination(translator),
                   .scalars = {firstSource(translator, qwordType)},
                   .immediate = translator.program().base() + translator.addressAfter()});
  translator.endBlock();
}

template <Wave::State state>
void suspend(Wave& wave, const MicroOp* op) {
  wave.state = state;
  wave.resumeAt = op + 1;
}

void endProgram(Wave& wave, const MicroOp* op) {
  wave.executed += op->ordinal;
  wave.state = Wave::State::Ended;
  wave.resumeAt = op;
}

template <void (WorkgroupObserver::*event)(Site)>
void announce(Wave& wave, const MicroOp& op) {
  (wave.group->observer->*event)({wave.index, op.address});
}

void announceWait(Wave& wave, const MicroOp& op) {
  wave.group->observer->wait({wave.index, op.address}, op.scalars[0].constant,
                             op.scalars[1].constant);
}

void translateWait(Translator& translator) {
  const u32 vmcnt = translator.field(3, 0) | translator.field(15, 14) << 4;
  const u32 lgkmcnt = translator.field(11, 8);
  // Others may run between a load and the use of its result.
  translator.emit(control<yieldIfDue>, {});
  if (translator.flavour().observesEveryInstruction)
    translator.emit(plain<announceWait>,
                    {.scalars = {ScalarOperand::of(vmcnt), ScalarOperand::of(lgkmcnt)}});
  emitRetirement(translator, vmcnt, lgkmcnt);
}

void translateBarrier(Translator& translator) {
  if (translator.flavour().observed)
    translator.emit(plain<announce<&WorkgroupObserver::arriveAtBarrier>>, {});
  translator.emit(control<suspend<Wave::State::AtBarrier>>, {});
}

void translateEnd(Translator& translator) {
  emitRetirement(translator, 0, 0);
  if (translator.flavour().observed)
    translator.emit(plain<announce<&WorkgroupObserver::endWave>>, {});
  translator.emit(control<endProgram>, {});
  translator.endBlock();
}

void serveHost(Wave& wave, const MicroOp&) {
  if (const HostServices& host = *wave.group->host; host.serve)
    host.serve();
}

void translateMessage(Translator& translator) {
  constexpr u32 interrupt = 1;
  if (translator.field(3, 0) != interrupt)
    translator.refuse(fmt::format("message {}", translator.field(3, 0)));
  translator.emit(plain<serveHost>, {});
}

void trap(Wave&, const MicroOp* op) {
  throw WaveFault{Fault::Kind::Trap, op->address, fmt::format("trap (s_trap {})", op->immediate)};
}

void translateTrap(Translator& translator) {
  // Without a debugger, the trap handler returns from a debug trap at once.
  constexpr u32 debugTrap = 3;
  if (translator.field(7, 0) == debugTrap)
    return;
  translator.emit(control<trap>, {.immediate = translator.field(7, 0)});
  translator.endBlock();
}

/// The operand of `s_getreg` and `s_setreg`.
struct HardwareField {
  enum Register : u8 { ModeRegister = 1, HardwareId = 4, XccId = 20 };

  explicit HardwareField(const Translator& translator)
      : id(translator.field(5, 0)), offset(translator.field(10, 6)),
        mask(llvm::maskTrailingOnes<u32>(translator.field(15, 11) + 1) << offset) {}

  u32 read(u32 bits) const { return (bits & mask) >> offset; }
  Mode written(Mode mode, u32 value) const {
    const u32 writable = mask & ~Mode::indexedOperandsMask;
    return {(mode.bits & ~writable) | (value << offset & writable)};
  }

  u32 id;
  u32 offset;
  u32 mask;
};

void readHardwareRegister(Wave& wave, const MicroOp& op) {
  const auto& field = op.kept<HardwareField>();
  const u32 unit = wave.group->computeUnit;
  u32 bits = 0;
  if (field.id == HardwareField::ModeRegister)
    bits = op.mode.bits & ~Mode::indexedOperandsMask;
  else if (field.id == HardwareField::HardwareId) // Wave slot, SIMD, compute unit, shader engine.
    bits = wave.index / 4 | wave.index % 4 << 4 | unit % 16 << 8 | unit / 16 << 13;
  wave.set(op.scalarResult, field.read(bits));
}

void translateGetRegister(Translator& translator) {
  const HardwareField field(translator);
  if (field.id != HardwareField::ModeRegister && field.id != HardwareField::HardwareId &&
      field.id != HardwareField::XccId)
    translator.refuse(fmt::format("hardware register {}", field.id));
  translator.emit(plain<readHardwareRegister>,
                  {.scalarResult = destination(translator), .immediate = translator.keep(field)});
}

const Block& blockInNewMode(Wave& wave, const MicroOp& op) {
  return findBlock(wave, op.scalars[1].constant,
                   op.kept<HardwareField>().written(op.mode, wave.get<u32>(op.scalars[0])));
}

void emitSetRegister(Translator& translator, ScalarOperand value) {
  const HardwareField field(translator);
  if (field.id != HardwareField::ModeRegister)
    translator.refuse(fmt::format("hardware register {}", field.id));
  if (value.id == scalar::zero) {
    translator.changeMode(field.written(translator.mode(), value.constant));
    return;
  }
  translator.emit(branch<blockInNewMode>,
                  {.scalars = {value, ScalarOperand::of(translator.addressAfter())},
                   .immediate = translator.keep(field)});
  translator.endBlock();
}

void testBit(Wave& wave, const MicroOp& op) {
  wave.set(op.scalarResult, wave.get<u32>(op.scalars[0]) >> wave.get<u32>(op.scalars[1]) % 32 & 1);
}

void translateSetVskip(Translator& translator) {
  translator.emit(plain<testBit>,
                  {.scalars = {firstSource(translator, dwordType),
                               translator.scalarSource(translator.field(15, 8), dwordType)}});
  const u32 bits = translator.mode().bits;
  emitChoice(
      translator, [](const Wave& wave, const MicroOp&) { return wave.scalars[scalar::temporary]; },
      translator.blockAt(translator.addressAfter(), {bits | Mode::skipVectorsBit}),
      translator.blockAt(translator.addressAfter(), {bits & ~Mode::skipVectorsBit}));
}

void insertIntoM0(Wave& wave, const MicroOp& op) {
  u32& m0 = wave.scalars[scalar::m0];
  m0 = (m0 & ~op.immediate) | (wave.get<u32>(op.scalars[0]) & op.immediate);
}

void emitSetIndex(Translator& translator) {
  translator.emit(plain<insertIntoM0>,
                  {.scalars = {firstSource(translator, dwordType)}, .immediate = 0xff});
}

void emitSetIndexedOperands(Translator& translator, u32 operands, u32 otherModeBits) {
  translator.emit(plain<insertIntoM0>,
                  {.scalars = {ScalarOperand::of(operands << 12)}, .immediate = 0xf000});
  translator.changeMode({(translator.mode().bits & ~Mode::indexedOperandsMask) |
                         operands << Mode::indexedOperandsShift | otherModeBits});
}

} // namespace

void addProgramControl(InstructionTable& table) {
  for (const char* name :
       {"s_nop", "s_setprio", "s_wakeup", "s_icache_inv", "s_incperflevel", "s_decperflevel",
        "s_ttracedata", "s_cbranch_cdbgsys", "s_cbranch_cdbguser", "s_cbranch_cdbgsys_or_user",
        "s_cbranch_cdbgsys_and_user"})
    table.add(name, [](Translator&) {});

  table.add("s_branch", [](Translator& t) { emitJump(t, relativeTarget(t)); });
  addBranches<u32>(table, scalar::scc, "s_cbranch_scc0", "s_cbranch_scc1");
  addBranches<u64>(table, scalar::vcc, "s_cbranch_vccz", "s_cbranch_vccnz");
  addBranches<u64>(table, scalar::exec, "s_cbranch_execz", "s_cbranch_execnz");
  table.add("s_getpc_b64", emitReturnAddress);
  table.add("s_setpc_b64", translateIndirectJump<indirectTarget>);
  table.add("s_swappc_b64", translateIndirectJump<callTarget>);
  table.add("s_call_b64", [](Translator& t) {
    emitReturnAddress(t);
    emitJump(t, relativeTarget(t));
  });

  table.add("s_waitcnt", translateWait);
  table.add("s_barrier", translateBarrier);
  table.add("s_endpgm", translateEnd);
  table.add("s_trap", translateTrap);
  table.add("s_sendmsg", translateMessage);
  table.add("s_sleep", [](Translator& t) {
    t.emit(plain<serveHost>, {});
    t.emit(control<suspend<Wave::State::Sleeping>>, {});
  });

  table.add("s_getreg_b32", translateGetRegister);
  table.add("s_setreg_b32", [](Translator& t) { emitSetRegister(t, {destination(t)}); });
  table.add("s_setreg_imm32_b32",
            [](Translator& t) { emitSetRegister(t, ScalarOperand::of(t.field(63, 32))); });
  table.add("s_setvskip", translateSetVskip);
  table.add("s_set_gpr_idx_idx", emitSetIndex);
  table.add("s_set_gpr_idx_mode",
            [](Translator& t) { emitSetIndexedOperands(t, t.field(3, 0), 0); });
  table.add("s_set_gpr_idx_on", [](Translator& t) {
    emitSetIndex(t);
    emitSetIndexedOperands(t, t.field(11, 8), Mode::indexingBit);
  });
  table.add("s_set_gpr_idx_off", [](Translator& t) {
    t.changeMode({t.mode().bits & ~(Mode::indexingBit | Mode::indexedOperandsMask)});
  });
}

} // namespace ldsrace::sim
