// What the analysis says about one routine.
#pragma once

#include "isa/instruction.h"

#include <string>
#include <vector>

namespace ldsrace::waitcheck {

struct Finding {
  enum class Kind : uint8_t {
    Use,         ///< The consumer reads a register that the producer has yet to write.
    Overwrite,   ///< The consumer writes one.
    Return,      ///< The consumer returns to an unknown caller with one outstanding.
    LdsInFlight, ///< The consumer touches LDS bytes that its own wave is still loading.
    Barrier,     ///< It touches bytes of another wave's access, left outstanding at `barrier`.
    NeverRuns,   ///< The producer leaves EXEC zero for the consumer, on every path.
  };

  /// What keeps the analysis from deciding whether an LDS conflict happens.
  enum class Doubt : uint8_t {
    None,
    Address, ///< It is known only as a range, and comes from the instruction at `cause`.
    Branch,  ///< The branch at `cause` may never go the way that leads to it.
    Wrap,    ///< It needs a number that has wrapped or changed its sign, as one may at `cause`.
    Launch,  ///< It needs a size of workgroup that the kernel at `cause` may never be given.
    Unseen,  ///< The call or return at `cause` leads to code that is not known.
    Crowd,   ///< So many accesses are outstanding that the one at `cause` stands for them all.
  };

  Kind kind = Kind::Use;
  Doubt doubt = Doubt::None;
  /// The weakest wait that would do.
  isa::WaitCounts wait;
  isa::RegisterRange registers;
  uint64_t producer = 0;
  uint64_t consumer = 0;
  uint64_t barrier = 0;
  uint64_t cause = 0;

  [[nodiscard]] bool isCertain() const { return doubt == Doubt::None; }
  [[nodiscard]] bool concernsLds() const {
    return kind == Kind::LdsInFlight || kind == Kind::Barrier;
  }
};

/// A place where the analysis cannot know what happens. It denies a pass.
struct Gap {
  enum class Kind : uint8_t {
    NotAnInstruction,
    UnresolvedJump,
    UnresolvedCall,
    UnsupportedControl,
    IndexedRegisters,
  };

  uint64_t address = 0;
  Kind kind = Kind::NotAnInstruction;

  auto operator<=>(const Gap&) const = default;
};

struct Result {
  std::vector<Finding> findings; ///< In order of consumer.
  std::vector<Gap> gaps;
  /// The entries of the functions that were followed.
  std::vector<uint64_t> callees;
  /// Whether some call was taken on trust, by Code::callsFollowConvention.
  bool reliesOnConvention = false;
  uint64_t instructionCount = 0;
  uint64_t memoryOperationCount = 0;
};

/// Such as `missing s_waitcnt vmcnt(1) before use of v3`.
std::string describe(const Finding& finding);
const char* describe(Gap::Kind kind);

} // namespace ldsrace::waitcheck
