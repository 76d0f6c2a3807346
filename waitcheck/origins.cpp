#include "waitcheck/origins.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

using isa::Operator;
using Shape = isa::Formula::Shape;

constexpr int64_t tracesOfEachStep = 64;
constexpr int64_t stepsAlwaysAllowed = 1 << 20;

/// EXEC is a source of a lane mask. For other vector results it only says which lanes have them.
RegisterSet sourcesOf(const isa::Instruction& instruction) {
  RegisterSet sources;
  sources.add(instruction.reads);
  if (instruction.isVector && (instruction.destination.isVector() || instruction.ignoresExec))
    sources.remove(isa::execMask);
  return sources;
}

/// Whether PathFacts relates its result, or the SCC that it sets, to its sources.
bool keepsRelations(const isa::Instruction& instruction) {
  const isa::Formula& formula = instruction.formula;
  if (formula.shape == Shape::Compare)
    return formula.first != Operator::BitIsSet && formula.first != Operator::BitIsClear;
  return !instruction.isVector && formula.shape == Shape::Plain &&
         formula.second == Operator::None &&
         llvm::is_contained({Operator::First, Operator::Add, Operator::Subtract}, formula.first) &&
         llvm::any_of(llvm::ArrayRef(instruction.sources).take_front(2),
                      [](const isa::Operand& each) { return each.registers.empty(); });
}

bool isStepOfCounter(const isa::Instruction& instruction) {
  return keepsRelations(instruction) && instruction.formula.first != Operator::First &&
         llvm::any_of(instruction.sources, [&](const isa::Operand& each) {
           return !each.registers.empty() && each.registers == instruction.destination;
         });
}

} // namespace

/// A load gives every wave the same value for the same address. An atomic does not, nor does a
/// clock or a hardware register, which have no sources.
bool differsByWave(const isa::Instruction& instruction) {
  return instruction.writesMemory ||
         (instruction.reads.empty() && instruction.formula.shape == Shape::Unknown);
}

/// The hardware keeps a wave's number and its scratch in registers of their own.
RegisterSet varyingAtEntry(const Routine& routine) {
  RegisterSet varying = routine.isKernel ? RegisterSet() : RegisterSet::all();
  varying.add(vectorRegisters);
  varying.add(routine.waveInfo);
  if (routine.mayTestAbsentLanes())
    varying.add(isa::execMask);
  varying.add({isa::reg::flatScratch, isa::reg::vcc - isa::reg::flatScratch});
  varying.add({isa::reg::ttmp0, isa::reg::m0 - isa::reg::ttmp0});
  return varying;
}

bool isScalarMove(const isa::Instruction& instruction) {
  const isa::Formula& formula = instruction.formula;
  return !instruction.isVector && formula.shape == Shape::Plain &&
         formula.first == Operator::First && formula.second == Operator::None &&
         instruction.writes.size() == 1;
}

void Origins::prepare() {
  if (!predecessors.empty())
    return;
  predecessors = graph.findPredecessors();
  stepsLeft = stepsAlwaysAllowed;
  calls.resize(graph.functions.size());
  for (auto [id, block] : llvm::enumerate(graph.blocks)) {
    for (size_t index = 0, call = 0; call < block.calls.size(); ++index)
      if (block.steps[index].has(isa::Calls))
        for (FunctionId callee : block.calls[call++])
          calls[callee].push_back({static_cast<BlockId>(id), index});
    scalarsWritten.push_back(graph.scalarsWrittenBy(block));
    stepsLeft += tracesOfEachStep * static_cast<int64_t>(block.steps.size());
  }
}

bool Origins::traceBlock(Place from, RegisterSet& live, Visitor visit) {
  const Block& block = graph.blocks[from.block];
  bool wantsVectors = live.overlaps(vectorRegisters);
  if (--stepsLeft < 0)
    return true;
  if (!wantsVectors && !live.overlaps(scalarsWritten[from.block]))
    return false;
  stepsLeft -= static_cast<int64_t>(from.index);
  for (BackwardSteps cursor(block, from.index); cursor.retreat(wantsVectors);) {
    size_t index = cursor.index();
    const Step& step = block.steps[index];
    if (step.has(isa::Calls) && live.overlaps(graph.writtenByCalls(block))) {
      visit({uint64_t{step.address}, 0}, step.instruction, {from.block, index});
      return true;
    }
    if (!live.isWrittenBy(*step.instruction))
      continue;
    Next onward = Next::OtherRegisters;
    for (isa::RegisterRange range : step.instruction->writes) {
      for (unsigned number = range.first; number < range.end(); ++number) {
        Next next = live.contains(number) ? visit({uint64_t{step.address}, number},
                                                  step.instruction, {from.block, index})
                                          : Next::OtherRegisters;
        if (next == Next::Stop)
          return true;
        onward = std::min(onward, next);
      }
      live.remove(range);
    }
    if (onward != Next::OtherRegisters)
      live |=
          onward == Next::ItsInputs ? inputsOf({from.block, index}) : sourcesOf(*step.instruction);
    wantsVectors = live.overlaps(vectorRegisters);
  }
  return false;
}

bool Origins::traceBack(Place from, const RegisterSet& registers, Visitor visit, Memory* memory) {
  prepare();
  llvm::SmallDenseMap<BlockId, RegisterSet, 8> seen;
  llvm::DenseMap<FunctionId, RegisterSet> seenAtEntry;
  llvm::SmallVector<std::pair<Place, RegisterSet>, 16> queue{{from, registers}};
  for (size_t next = 0; next < queue.size(); ++next) {
    auto [place, live] = queue[next];
    if (traceBlock(place, live, visit))
      return true;
    FunctionId function = graph.blocks[place.block].function;
    bool isEntry = llvm::is_contained(graph.functions[function].entries, place.block);
    bool isStopped = false;
    if (isEntry && function == 0)
      live.forEach([&](unsigned number) {
        isStopped |= visit({fromEntry, number}, nullptr, place) == Next::Stop;
      });
    if (isStopped)
      return true;
    if (isEntry && !calls[function].empty()) {
      RegisterSet fresh = live;
      fresh.remove(seenAtEntry[function]);
      seenAtEntry[function] |= fresh;
      if (!fresh.empty())
        for (Place call : calls[function])
          queue.push_back({call, fresh});
    }
    for (BlockId predecessor : predecessors[place.block]) {
      RegisterSet fresh = live;
      if (memory)
        fresh.remove(memory->lookup(predecessor));
      if (fresh.empty())
        continue;
      RegisterSet& known = seen[predecessor];
      fresh.remove(known);
      known |= fresh;
      if (!fresh.empty())
        queue.push_back({{predecessor, graph.blocks[predecessor].steps.size()}, fresh});
    }
  }
  if (memory)
    for (const auto& [block, cleared] : seen)
      (*memory)[block] |= cleared;
  return false;
}

bool Origins::traceCondition(BlockId branch, Visitor visit, Memory* memory) {
  llvm::ArrayRef<Step> steps = graph.blocks[branch].steps;
  return traceBack({branch, steps.size() - 1}, sourcesOf(*steps.back().instruction), visit, memory);
}

bool Origins::hasWholeExec(Place place) {
  if (!wholeExec)
    wholeExec.emplace(graph, routine);
  return wholeExec->holdsAt(place);
}

RegisterSet Origins::inputsOf(Place place) {
  const isa::Instruction& instruction = *graph.blocks[place.block].steps[place.index].instruction;
  RegisterSet inputs;
  inputs.add(instruction.reads);
  if (instruction.mayKeepOldValue())
    inputs.add(instruction.writes);
  if (!inputs.overlaps(isa::execMask) && !instruction.isVector)
    return inputs;
  if (!routine.mayTestAbsentLanes() && hasWholeExec(place)) {
    inputs.remove(isa::execMask);
    return inputs;
  }
  for (isa::RegisterRange range : instruction.writes)
    if (range.isVector() && !instruction.ignoresExec) {
      inputs.add(range);
      inputs.add(isa::execMask);
    }
  return inputs;
}

bool Origins::variesByWave(BlockId branch) {
  auto [entry, isNew] = varies.try_emplace(branch);
  if (!isNew)
    return entry->second;
  RegisterSet varying = varyingAtEntry(routine);
  auto mayDiffer = [&](const isa::Instruction& instruction, uint64_t address) {
    // What shuffles or multiplies matrices nearly always comes from data, and is a long way back.
    bool mayUseLane = instruction.tellsLanesApart && (instruction.formula.shape == Shape::Unknown ||
                                                      !routine.workgroup.hasWholeWaves());
    return differsByWave(instruction) || mayUseLane || varyingSteps.contains(address) ||
           (routine.hasScratch && instruction.usesVmcnt());
  };
  auto visit = [&](Definition made, const isa::Instruction* instruction, Place) {
    bool differs =
        instruction ? mayDiffer(*instruction, made.first) : varying.contains(made.second);
    return differs ? Next::Stop : Next::ItsInputs;
  };
  Place last{branch, graph.blocks[branch].steps.size() - 1};
  return entry->second = traceBack(last, inputsOf(last), visit, &sameInAllWaves);
}

std::optional<std::pair<Origins::Definition, const isa::Instruction*>>
Origins::soleSourceOf(BlockId block, unsigned number) {
  RegisterSet wanted;
  wanted.add({number, 1});
  std::optional<std::pair<Definition, const isa::Instruction*>> source;
  bool hasSeveral =
      traceBack({block, graph.blocks[block].steps.size()}, wanted,
                [&](Definition made, const isa::Instruction* instruction, Place) {
                  if (instruction && isScalarMove(*instruction) && !instruction->reads.empty())
                    return Next::ItsSources;
                  if (source && source->first != made)
                    return Next::Stop;
                  source = {made, instruction};
                  return Next::OtherRegisters;
                });
  return hasSeveral ? std::nullopt : source;
}

const llvm::DenseSet<Origins::Definition>& Origins::counts() {
  if (knownCounts)
    return *knownCounts;
  knownCounts.emplace();
  for (auto [id, block] : llvm::enumerate(graph.blocks)) {
    if (!block.endsLoop())
      continue;
    std::vector<Definition> tested;
    bool hasCounter = false;
    traceCondition(id, [&](Definition made, const isa::Instruction* instruction, Place place) {
      tested.push_back(made);
      hasCounter |=
          instruction && block.loop.contains(place.block) && isStepOfCounter(*instruction);
      return instruction && keepsRelations(*instruction) ? Next::ItsSources : Next::OtherRegisters;
    });
    if (hasCounter)
      knownCounts->insert(tested.begin(), tested.end());
  }
  return *knownCounts;
}

bool Origins::isFreeChoice(BlockId branch) {
  const llvm::DenseSet<Definition>& loopCounts = counts();
  auto isLoad = [](const isa::Instruction& each) { return each.memory != isa::MemoryClass::None; };
  auto findCount = [&](Definition made, const isa::Instruction* instruction, Place) {
    return loopCounts.contains(made)              ? Next::Stop
           : instruction && !isLoad(*instruction) ? Next::ItsSources
                                                  : Next::OtherRegisters;
  };
  return graph.blocks[branch].testsScc() &&
         !traceCondition(
             branch, [&](Definition made, const isa::Instruction* instruction, Place place) {
               if (!instruction || isLoad(*instruction))
                 return Next::OtherRegisters;
               if (keepsRelations(*instruction))
                 return Next::ItsSources;
               // Tests of a value's bits are not related to each other.
               if (made.second == isa::reg::scc || instruction->formula.first == Operator::And ||
                   instruction->formula.second == Operator::KeepLowBits)
                 return Next::Stop;
               return !loopCounts.contains(made) &&
                              traceBack(place, sourcesOf(*instruction), findCount, &notFromCounts)
                          ? Next::Stop
                          : Next::OtherRegisters;
             });
}

std::pair<Origins::Place, RegisterSet> Origins::addressOf(uint64_t access) {
  if (ldsAccesses.empty())
    for (auto [id, block] : llvm::enumerate(graph.blocks))
      for (auto [index, step] : llvm::enumerate(block.steps))
        if (step.has(isa::TouchesLds))
          ldsAccesses.try_emplace(uint64_t{step.address}, Place{static_cast<BlockId>(id), index});
  Place place = ldsAccesses.at(access);
  RegisterSet address;
  address.add(graph.blocks[place.block].steps[place.index].instruction->lds.address);
  return {place, address};
}

bool Origins::choosesAddress(uint64_t access) {
  auto [from, address] = addressOf(access);
  auto visit = [&](Definition, const isa::Instruction* instruction, Place place) {
    bool chooses =
        instruction &&
        (llvm::is_contained({Shape::Select, Shape::SelectLanes}, instruction->formula.shape) ||
         (instruction->destination.isVector() && inputsOf(place).overlaps(isa::execMask)));
    return chooses ? Next::Stop : Next::ItsSources;
  };
  return traceBack(from, address, visit, &notChosen);
}

uint64_t Origins::sourceOfAddress(uint64_t access) {
  auto [place, address] = addressOf(access);
  llvm::SmallDenseMap<unsigned, uint64_t> readerOf;
  uint64_t source = access;
  traceBack(place, address, [&](Definition made, const isa::Instruction* instruction, Place) {
    if (!instruction && made.second >= isa::reg::sgprCount)
      return Next::OtherRegisters;
    if (instruction && instruction->formula.shape != Shape::Unknown) {
      sourcesOf(*instruction).forEach([&](unsigned each) { readerOf[each] = made.first; });
      return Next::ItsSources;
    }
    source = instruction ? made.first : readerOf[made.second];
    return Next::Stop;
  });
  return source;
}

} // namespace ldsrace::waitcheck
