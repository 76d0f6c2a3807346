// Whether a value that was read matters. A compiler may run a load that the source does not, and
// then select another value; hand-written loops read one tile too many.
//
// This follows the value along the path that its wave took, lane by lane, until it reaches memory,
// an address or a branch, or until no register holds anything that depends on it.
#pragma once

#include "simulator/observers/path.h"
#include "simulator/observers/record.h"

#include <llvm/ADT/DenseMap.h>

namespace ldsrace::observer {

class ValueUse {
public:
  enum class Outcome { Pending, Used, Dropped };

  /// For each dword of the read, the lanes in question.
  using Lanes = std::array<LaneMask, 4>;

  ValueUse(const Record& read, const Lanes& lanes)
      : site(read.site), part(read.part), nextStep(read.position), lanes(lanes) {}

  /// Goes on from where it stopped last time.
  Outcome follow(const Path& path, Spans& spans, bool waveHasEnded);
  [[nodiscard]] uint64_t instructionsFollowed() const { return followed; }

private:
  /// A sim::Step, with what is known about its span.
  struct Step {
    const Span* span;
    LaneMask exec;
    sim::Choice choice;
  };

  void start(const Op& read);
  /// Returns whether the instruction uses the value for good.
  bool execute(const Op& op, const Step& step);
  /// The lanes of the instruction's result that depend on the value.
  [[nodiscard]] LaneMask lanesAffected(const Op& op, const Step& step) const;
  [[nodiscard]] LaneMask lanesChosen(const Op& op, sim::Choice choice) const;
  [[nodiscard]] LaneMask lanesIn(isa::RegisterRange range) const;

  uint32_t site;
  uint8_t part;
  uint64_t nextStep;
  Lanes lanes;
  bool hasStarted = false;
  uint64_t followed = 0;
  /// By register: the lanes that depend on the value, never none. A scalar register that is not
  /// a mask of lanes has all of them.
  llvm::SmallDenseMap<unsigned, LaneMask, 8> dependent;
};

} // namespace ldsrace::observer
