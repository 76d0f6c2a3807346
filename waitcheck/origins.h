// Where the value that a branch tests, or an access uses, comes from.
#pragma once

#include "waitcheck/whole_exec.h"

#include <llvm/ADT/DenseSet.h>

namespace ldsrace::waitcheck {

/// Whether it may give two waves different results from the same sources.
bool differsByWave(const isa::Instruction& instruction);

RegisterSet varyingAtEntry(const Routine& routine);
bool isScalarMove(const isa::Instruction& instruction);

class Origins {
public:
  using Place = StepPlace;
  /// The address of an instruction and a register that it writes. `fromEntry` stands for no
  /// address.
  using Definition = std::pair<uint64_t, unsigned>;

  /// The results of the instructions at `varyingSteps` differ by wave, whatever they read.
  Origins(const Graph& graph, const Routine& routine, const llvm::DenseSet<uint64_t>& varyingSteps)
      : graph(graph), routine(routine), varyingSteps(varyingSteps) {}

  /// Whether the data that a block's last instruction tests may differ between the waves of one
  /// workgroup. Waves that came by different paths may disagree even if it does not.
  bool variesByWave(BlockId branch);
  bool hasWholeExec(Place place);
  /// The registers that decide what a step leaves in those that it writes, in all lanes. EXEC is
  /// not among them where it is whole.
  RegisterSet inputsOf(Place place);
  /// The one definition whose value a register has at the end of a block, perhaps through moves,
  /// and its instruction. There may be none.
  std::optional<std::pair<Definition, const isa::Instruction*>> soleSourceOf(BlockId block,
                                                                             unsigned number);
  /// Whether it compares numbers, and none that is computed from a loop's counter or limit. The
  /// kernel's inputs can then send it either way that splitByPhase has left open.
  bool isFreeChoice(BlockId branch);
  /// Whether lanes may get an LDS access's address from different places, by a select or a mask.
  bool choosesAddress(uint64_t access);
  /// The nearest instruction that brings something unknown into an LDS address: a load, arithmetic
  /// that is not understood, or the use of an input. Without one it is the access itself.
  uint64_t sourceOfAddress(uint64_t access);

private:
  static constexpr uint64_t fromEntry = uint64_t{1} << 48;

  enum class Next : uint8_t { ItsSources, ItsInputs, OtherRegisters, Stop };
  using Visitor = llvm::function_ref<Next(Definition, const isa::Instruction*, Place)>;

  /// By block: the registers at its end from which traces with one visitor have not been stopped.
  using Memory = llvm::DenseMap<BlockId, RegisterSet>;

  /// Visits the definitions that reach `registers`, nearest first. Returns whether it was stopped.
  bool traceBack(Place from, const RegisterSet& registers, Visitor visit, Memory* memory = nullptr);
  bool traceBlock(Place from, RegisterSet& live, Visitor visit);
  bool traceCondition(BlockId branch, Visitor visit, Memory* memory = nullptr);
  void prepare();
  /// The place of an LDS access, and the registers of its address.
  std::pair<Place, RegisterSet> addressOf(uint64_t access);
  const llvm::DenseSet<Definition>& counts();

  const Graph& graph;
  const Routine& routine;
  const llvm::DenseSet<uint64_t>& varyingSteps;
  std::optional<WholeExec> wholeExec;
  std::vector<std::vector<Place>> calls; ///< By the function that is called.
  std::vector<llvm::SmallVector<BlockId, 2>> predecessors;
  std::vector<RegisterSet> scalarsWritten;
  std::optional<llvm::DenseSet<Definition>> knownCounts;
  llvm::DenseMap<BlockId, bool> varies;
  llvm::DenseMap<uint64_t, Place> ldsAccesses; ///< By address.
  Memory sameInAllWaves;
  Memory notFromCounts;
  Memory notChosen;
  /// Keeps the time linear. Once it is spent, every trace counts as stopped.
  int64_t stepsLeft = 0;
};

} // namespace ldsrace::waitcheck
