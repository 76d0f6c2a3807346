#include "test/unit/waitcheck/oracle.h"

#include <unordered_map>

namespace ldsrace::waitcheck {
namespace {

using isa::Control;
using isa::MemoryClass;

/// Where a wave is. Two paths that come to the same state have the same future.
struct Wave {
  uint64_t address = 0;
  std::vector<uint64_t> returnAddresses;
  bool skipsVectors = false;
  std::array<uint32_t, 2> sgprs{};
  bool scc = false;
  unsigned issuedSinceLoad = 0;

  auto operator<=>(const Wave&) const = default;
};

class Oracle {
public:
  Oracle(Code& code, OracleSettings settings) : code(code), settings(settings) {}

  OracleResult run(uint64_t entry) {
    std::vector<Wave> starts(settings.runsScalarCode ? 32 : 1);
    for (uint32_t bits = 0; bits < starts.size(); ++bits)
      starts[bits] = {.address = entry, .sgprs = {bits & 3, (bits >> 2) & 3}, .scc = bits >= 16};
    explore(starts, [&](const Wave& wave, const Step& step) {
      if (step.instruction->control == Control::Wait)
        result.loadsAtWait.try_emplace(step.address);
      followIfLoad(wave);
      return true;
    });
    return result;
  }

  void followIfLoad(const Wave& wave) {
    const Step& step = stepAt(wave.address);
    const isa::Instruction& load = *step.instruction;
    for (bool onVmcnt : {false, true})
      if ((onVmcnt ? load.usesVmcnt() : load.usesLgkmcnt()) && !load.writes.empty())
        followLoad(step, onVmcnt, successors(wave, step));
  }

  OracleResult result;

private:
  /// Calls `goesOn` for each instruction that a wave executes, and stops the path on false.
  void explore(std::vector<Wave> stack, auto goesOn) {
    std::set<Wave> seen;
    while (!stack.empty()) {
      Wave wave = std::move(stack.back());
      stack.pop_back();
      const Step& step = stepAt(wave.address);
      if (!step.instruction || !seen.insert(wave).second)
        continue;
      if ((wave.skipsVectors && step.instruction->isVector) || goesOn(wave, step))
        for (Wave& next : successors(wave, step))
          stack.push_back(std::move(next));
    }
  }

  void followLoad(const Step& producer, bool onVmcnt, std::vector<Wave> starts) {
    const isa::Instruction& load = *producer.instruction;
    bool isInOrder = load.memory == MemoryClass::Vector || load.memory == MemoryClass::Ds;
    unsigned counterSize = onVmcnt ? 63 : 15;
    explore(std::move(starts), [&](Wave& wave, const Step& step) {
      const isa::Instruction& next = *step.instruction;
      bool joinsQueue = isInOrder && next.memory == load.memory;
      if (!next.reads.overlap(load.destination).empty() ||
          (!joinsQueue && !next.writes.overlap(load.destination).empty())) {
        auto entry = result.required.try_emplace({step.address, onVmcnt}, counterSize).first;
        entry->second = std::min(entry->second, wave.issuedSinceLoad);
        if (!settings.findsLaterConsumers)
          return false;
      }
      if (next.control == Control::Wait)
        result.loadsAtWait[step.address].insert(producer.address);
      wave.issuedSinceLoad += joinsQueue ? 1 : 0;
      unsigned mayRemain = onVmcnt ? next.wait.vm : next.wait.lgkm;
      return next.control != Control::IndirectCall && wave.issuedSinceLoad < mayRemain;
    });
  }

  std::vector<Wave> successors(const Wave& wave, const Step& step) const {
    const isa::Instruction& instruction = *step.instruction;
    Wave next = wave;
    next.address = step.end();
    Wave other = next;
    other.address += instruction.branchOffset;
    switch (instruction.control) {
    case Control::End:
      return {};
    case Control::Branch:
      return {other};
    case Control::ConditionalBranch:
      if (settings.runsScalarCode && instruction.condition != isa::Condition::Other)
        return {wave.scc == (instruction.condition == isa::Condition::Scc1) ? other : next};
      return {next, other};
    case Control::Call:
      other.returnAddresses.push_back(step.end());
      return other.returnAddresses.size() > 4 ? std::vector<Wave>() : std::vector{other};
    case Control::IndirectJump:
      if (next.returnAddresses.empty())
        return {};
      next.address = next.returnAddresses.back();
      next.returnAddresses.pop_back();
      return {next};
    case Control::SetVskip:
      next.skipsVectors = false;
      other.skipsVectors = instruction.sources[0].kind == isa::Operand::Kind::Register;
      return {next, other};
    default:
      if (settings.runsScalarCode)
        execute(instruction, next);
      return {next};
    }
  }

  static void execute(const isa::Instruction& instruction, Wave& wave) {
    const isa::Formula& formula = instruction.formula;
    if (instruction.isVector || formula.first == isa::Operator::None)
      return;
    auto source = [&](int index) {
      const isa::Operand& operand = instruction.sources[index];
      return operand.registers.empty() ? operand.constant : wave.sgprs[operand.registers.first % 2];
    };
    uint32_t value = apply(formula.first, source(0), source(1));
    if (!instruction.destination.empty() && instruction.destination.first < wave.sgprs.size())
      wave.sgprs[instruction.destination.first] = value;
    if (formula.first != isa::Operator::First)
      wave.scc = value != 0;
  }

  const Step& stepAt(uint64_t address) {
    auto [entry, isNew] = steps.try_emplace(address);
    std::vector<Step> decoded;
    if (isNew)
      code.decode(address, address + 1, decoded);
    return decoded.empty() ? entry->second : entry->second = decoded.front();
  }

  Code& code;
  OracleSettings settings;
  std::unordered_map<uint64_t, Step> steps;
};

} // namespace

OracleResult walkAllPaths(Code& code, uint64_t entry, OracleSettings settings) {
  return Oracle(code, settings).run(entry);
}

RequiredWaits walkFromLoads(Code& code, const std::set<uint64_t>& loads) {
  Oracle oracle(code, {});
  for (uint64_t address : loads)
    oracle.followIfLoad({.address = address});
  return oracle.result.required;
}

} // namespace ldsrace::waitcheck
