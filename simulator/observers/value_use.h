// Whether a value that was read matters. A compiler may run a load that the source does not, and
// then select another value; hand-written loops read one tile too many.
//
// This follows the value along the path that its wave took, lane by lane, until it reaches memory,
// an address or a branch, or until no register holds anything that depends on it.
#pragma once

#include "simulator/observers/record.h"

#include <llvm/ADT/DenseMap.h>

namespace ldsrace::observer {

class ValueUse {
public:
  enum class Outcome {
    Pending,
    Used,
    Dropped,
    /// It went only into logical operations, whose other operand may have decided the result.
    Masked,
  };

  /// For each dword of the read, the lanes in question.
  using Lanes = std::array<LaneMask, 4>;

  /// `doubtsMasks` is for a read that a compiler can have speculated.
  ValueUse(const Record& read, const Lanes& lanes, bool doubtsMasks)
      : site(read.site), part(read.part), nextStep(read.position), lanes(lanes),
        doubtsMasks(doubtsMasks) {}

  /// Goes on from where it stopped last time.
  Outcome follow(const Path& path, bool waveHasEnded);
  [[nodiscard]] uint64_t instructionsFollowed() const { return followed; }

private:
  void start(const Op& read);
  /// Returns whether the instruction uses the value for good.
  bool execute(const Op& op, const Step& step);
  /// The lanes in which the instruction reads the value. All of them, for a scalar register.
  [[nodiscard]] LaneMask lanesReading(const Op& op, const Step& step) const;
  [[nodiscard]] LaneMask lanesIn(isa::RegisterRange range) const;

  uint32_t site;
  uint8_t part;
  uint64_t nextStep;
  Lanes lanes;
  bool doubtsMasks;
  bool hasStarted = false;
  bool wasMasked = false;
  uint64_t followed = 0;
  /// By register: the lanes that depend on the value. None of the masks is empty.
  llvm::SmallDenseMap<unsigned, LaneMask, 8> dependent;
};

} // namespace ldsrace::observer
