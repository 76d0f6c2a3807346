// What one path has established about the scalar registers, and the instructions that add to it.
#pragma once

#include "isa/instruction.h"
#include "waitcheck/relations.h"

namespace ldsrace::waitcheck {

/// What later branches and addresses ask of each scalar register.
struct Needs {
  /// By what modulus its values must be told apart. With 1 only its bounds matter, and with 0
  /// nothing does.
  std::array<uint32_t, isa::reg::scalarCount> moduli{};

  Needs& operator|=(const Needs& other);
  bool operator==(const Needs&) const = default;

  /// Steps back over an instruction, and returns whether it matters.
  bool passBack(const isa::Instruction& instruction, bool wantsFields);
};

/// Whether the instruction keeps a few bits or a small remainder of a scalar, as one that picks a
/// buffer does.
bool extractsField(const isa::Instruction& instruction);

class PathFacts {
public:
  void execute(const isa::Instruction& instruction);
  void forget(unsigned number);
  [[nodiscard]] std::optional<uint32_t> constantIn(unsigned number) const;

  struct Outcome;
  /// What SCC may be, each time with what then holds. A value comes more than once if a compared
  /// number may or may not have wrapped.
  [[nodiscard]] llvm::SmallVector<Outcome, 2> outcomes() const;

  void keepOnly(const Needs& needs);
  /// Whether the two are at the same point of every cycle that matters.
  [[nodiscard]] bool isInPhaseWith(const PathFacts& other) const {
    return test == other.test && relations.hasResiduesOf(other.relations);
  }
  /// Keeps what holds in `other` too, which must be in phase.
  void widenBy(const PathFacts& other) { relations.widenBy(other.relations); }

  bool operator==(const PathFacts&) const = default;

private:
  struct Test {
    isa::Operator op;
    Term a;
    Term b;

    bool operator==(const Test&) const = default;
  };

  [[nodiscard]] std::optional<Term> termOf(const isa::Operand& operand) const;
  [[nodiscard]] Term simplified(Term term) const;
  void compare(isa::Operator op, std::optional<Term> a, std::optional<Term> b);
  void compute(uint8_t result, isa::Operator op, std::optional<Term> a, std::optional<Term> b);
  void assign(uint8_t result, Term value);
  void assignRange(uint8_t result, Interval values);
  void mask(uint8_t result, Term value, uint32_t bits);
  void takeRemainder(uint8_t result, Term value, uint32_t divisor);
  void shiftRight(uint8_t result, Term value, unsigned distance, bool isSigned);

  // In comparisons.cpp.
  /// Each with whether it is the less usual one of several.
  using Cases = llvm::SmallVector<std::pair<PathFacts, bool>, 2>;
  [[nodiscard]] Cases casesOfTest() const;
  void splitByWraps(Term Test::* side, int64_t least, bool hasWrapped, Cases& cases) &&;
  // These two take the test's terms for the very numbers that are compared.
  [[nodiscard]] std::optional<bool> decideTest() const;
  void assumeTest(bool holds);

  Relations relations;
  std::optional<Test> test; ///< What SCC holds.
};

struct PathFacts::Outcome {
  bool scc;
  /// It needs a number that has wrapped, or that was compared as the other of signed and unsigned
  /// and has its top bit set. There is always an outcome that does not.
  bool hasWrapped;
  PathFacts facts;
};

} // namespace ldsrace::waitcheck
