// No finite ring has all the laws of the reals, and none has their order. So a mismatch may only
// show that a law is missing, and agreement may only show that a difference was multiplied away or
// lies behind a branch that was not taken. What the kernels ran says which of these is possible,
// and then the programs are compared again: in other rings, with real floats, and along the path
// that real floats take.
#include "driver/diff/second_opinions.h"

#include "driver/diff/cyclic_opinion.h"
#include "driver/diff/rounding.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::diff {
namespace {

using fpsan::Feature;
using Operands = fpsan::Trace::Operands;

class Panel {
public:
  Panel(const DiffOptions& options, Subject& subject) : options(options), rings(options, subject) {}

  Comparison decide() {
    askRings();
    if (verdict.agrees() && (needsReals || ranAny({Feature::Choice})))
      confirmWithReals();
    if (verdict.agrees() && (verdict.runs[0].refusal || verdict.runs[1].refusal))
      excuseRefusals();
    if (verdict.agrees() && verdict.gapsAndRefusals().empty())
      confirmOnRealPath();
    return std::move(verdict);
  }

private:
  void askRings() {
    verdict = compareIn(options.arithmetic);
    bool isScrambled = options.arithmetic == Arithmetic::Scrambled, firstAgrees = verdict.agrees();
    bool hasOtherRing = false;
    if (verdict.mismatch &&
        (isScrambled ? ranAny({Feature::Quotient, Feature::Exponential}) : needsSquare())) {
      questionMismatch();
      hasOtherRing = true;
    } else if (firstAgrees && isScrambled) {
      confirmProducts();
      hasOtherRing = true;
    }
    // The square ring sees only the first order of exp, and one small prime is not enough.
    if (verdict.agrees() && (hasOtherRing ? needsSquare() : !isScrambled && ranSixteenBits()))
      confirmInCyclicRing(firstAgrees);
    if (verdict.mismatch && ranAny({Feature::InexactDivisor}) &&
        ranAny({Feature::RoundedReciprocal}))
      doubtMismatch("x / 3 = x * (1.0f / 3), for some such constant");
  }

  Comparison compareIn(Arithmetic ring) {
    Comparison comparison = rings.compare(ring);
    noteFeatures(comparison);
    comparison.arithmetic = options.arithmetic;
    return comparison;
  }

  void noteFeatures(const Comparison& comparison) {
    for (const RunSummary& run : comparison.runs)
      features.insert(run.features.begin(), run.features.end());
  }

  [[nodiscard]] bool ranAny(std::initializer_list<Feature> wanted) const {
    return llvm::any_of(wanted, [&](Feature feature) { return features.contains(feature); });
  }

  [[nodiscard]] bool ranSixteenBits() const { return ranAny({Feature::Half, Feature::BrainHalf}); }

  /// Whether the programs may rely on laws that the algebraic ring lacks.
  [[nodiscard]] bool needsSquare() const {
    return ranAny({Feature::Exponential, Feature::Rotation}) || ranSixteenBits();
  }

  /// Whether the square ring may have seen nothing of some operands.
  [[nodiscard]] bool isSquareBlind() const {
    return ranAny({Feature::Rotation}) || (ranAny({Feature::Exponential}) && ranSixteenBits());
  }

  /// That ring has every law unless it meets a zero divisor, as it often does.
  std::optional<Mismatch> mismatchInSmallSquare() {
    Comparison small = rings.compare(Arithmetic::SmallSquare);
    return small.ran(Feature::ZeroDivisor) ? std::nullopt : small.mismatch;
  }

  Comparison compareInOtherRing() {
    needsReals = needsSquare();
    return compareIn(needsSquare() ? Arithmetic::Square : Arithmetic::Algebraic);
  }

  const Comparison& real() {
    // The simulator cannot change how numbers are rounded to 16 bits, so a few of their last places
    // are granted outright.
    double share = ranAny({Feature::BrainHalf}) ? 0x1p-6
                   : ranAny({Feature::Half})    ? 0x1p-9
                                                : 0x1p-14;
    if (!realComparison)
      realComparison = compareBeyondRounding(rings.trial(Arithmetic::Real), share);
    return *realComparison;
  }

  /// What the programs may rely on, if the other ring's answer does not settle a mismatch.
  [[nodiscard]] const char* missingLaw(const Comparison& other) const {
    if (other.mismatch) {
      if (ranAny({Feature::Logarithm}) && ranAny({Feature::Exponential}))
        return "log(exp(a) b) = a + log(b)";
      return ranAny({Feature::ZeroDivisor}) ? "a b / b = a" : nullptr;
    }
    if (!other.agrees() || !(isSquareBlind() || ranAny({Feature::Threshold})))
      return nullptr;
    return options.arithmetic == Arithmetic::Scrambled
               ? "exp(-inf) = 0 or a b / b = a"
               : "exp(a + b) = exp(a) exp(b), or that of sin, cos or narrowing, which --fpsan has";
  }

  /// Leaves no verdict in place of the mismatch, unless real floats bear it out.
  void doubtMismatch(const std::string& law) {
    if (real().mismatch)
      return;
    verdict.mismatch.reset();
    verdict.gaps.push_back(
        {"fpsan_missing_law", "the programs differ under FPSan, but real floats show no more than "
                              "rounding: they may rely on the law " +
                                  law});
  }

  void questionMismatch() {
    Comparison other = compareInOtherRing();
    if (const char* law = missingLaw(other)) {
      if (other.mismatch || !isSquareBlind() || !mismatchInSmallSquare())
        doubtMismatch(law);
    } else if (!other.mismatch) {
      verdict = std::move(other);
      needsReals = true;
      verdict.notes.emplace_back("the programs rely on laws that this ring lacks, so they were "
                                 "compared in one that has them");
    }
  }

  /// Each even factor, and each `x + x`, shifts a bit out of the scrambled ring, and with it what
  /// came before.
  void confirmProducts() {
    Comparison other = compareInOtherRing();
    llvm::append_range(verdict.gaps, other.gaps);
    verdict.mismatch = other.mismatch;
    // There an input changes its spelling, and so its order, with the first operation on it.
    if (verdict.mismatch && ranAny({Feature::Choice}))
      doubtMismatch("that x + 0 compares as x does");
    if (verdict.mismatch)
      verdict.notes.emplace_back(
          "products hid this in the scrambled ring, and a second ring showed it");
  }

  void confirmInCyclicRing(bool firstAgrees) {
    Comparison cyclic = compareInCyclicRing(rings);
    llvm::append_range(verdict.gaps, cyclic.gaps);
    verdict.mismatch = cyclic.mismatch;
    bool isScrambled = options.arithmetic == Arithmetic::Scrambled;
    // The scrambled ring lets one program narrow an operand of exp that the other does not.
    if (cyclic.mismatch && isScrambled && ranSixteenBits() && narrowsOperandsOfExp(rings))
      judgeNarrowedOperands();
    else if (cyclic.mismatch && cyclic.ran(Feature::ZeroDivisor))
      doubtMismatch("a b / b = a");
    else if (cyclic.mismatch && cyclic.ran(Feature::Root))
      doubtMismatch("sqrt(a a) = a");
    if (verdict.mismatch)
      verdict.notes.emplace_back("a ring that sees only the first order of exp, or that is small, "
                                 "hid this, and another showed it");
    // Of the first rings, only the algebraic one sees through any nest.
    else if (verdict.agrees() && (isScrambled || !firstAgrees) &&
             ranAny({Feature::Exponential, Feature::Rotation}) && nestsExponentials(rings) &&
             !compareInCyclicRing(rings, Operands::Hashed).agrees())
      doubtUnseen("the programs agree only in rings that may not see into an exp whose "
                  "result goes to another exp, or likewise for sin and cos");
  }

  void judgeNarrowedOperands() {
    verdict.mismatch.reset();
    if (compareInCyclicRing(rings, Operands::Hashed).agrees() ||
        compareInCyclicRing(rings, Operands::Replayed).agrees())
      return;
    verdict.mismatch = mismatchInSmallSquare();
    if (!verdict.mismatch)
      doubtUnseen("the programs agree only in rings that may not see into a 16-bit result "
                  "that goes to exp, sin or cos");
  }

  /// Leaves no verdict in place of agreement, unless real floats show a fault.
  void doubtUnseen(const char* cause) {
    if (real().mismatch)
      confirmWithReals();
    else
      verdict.gaps.push_back({"fpsan_missing_law", cause});
  }

  /// The rings decide comparisons in their own order, and so may miss what a real run computes.
  void confirmOnRealPath() {
    verdict.gaps = rings.recordRealPath();
    if (!verdict.agrees() || rings.tookRealPath())
      return;
    if (!hasAskedReals)
      confirmWithReals();
    if (!verdict.agrees())
      return;
    Comparison free = std::move(verdict);
    askRings();
    Comparison followed = std::exchange(verdict, std::move(free));
    verdict.gaps = followed.gaps;
    if (followed.mismatch && rings.doubt) {
      verdict.gaps.push_back(*rings.doubt);
    } else if (followed.mismatch) {
      verdict.mismatch = followed.mismatch;
      verdict.notes = {"this shows only where comparisons go the ways that they go with real "
                       "floats, and its effect on those is within rounding"};
    }
    for (const std::string& note : followed.notes)
      if (verdict.agrees() && !llvm::is_contained(verdict.notes, note))
        verdict.notes.push_back(note);
  }

  void confirmWithReals() {
    hasAskedReals = true;
    llvm::append_range(verdict.gaps, real().gapsAndRefusals());
    verdict.mismatch = real().mismatch;
    if (verdict.mismatch)
      verdict.notes.emplace_back("the programs agree under FPSan, where comparisons and indices go "
                                 "other ways, but not with real floats");
    else if (verdict.gaps.empty())
      verdict.notes.emplace_back(
          "with real floats too, the programs differ by no more than rounding");
  }

  /// A program that checks its own results fails under FPSan. That is harmless if it got as far as
  /// it does with real numbers, where it succeeds.
  void excuseRefusals() {
    Both<RunSummary> realRuns =
        realComparison ? realComparison->runs : rings.trial(Arithmetic::Real).compare().runs;
    for (int side : {0, 1}) {
      RunSummary& run = verdict.runs[side];
      const RunSummary& realRun = realRuns[side];
      if (!run.refusal || realRun.refusal || !realRun.gaps.empty() ||
          realRun.launchesByKernel != run.launchesByKernel)
        continue;
      verdict.notes.push_back(run.refusal->text +
                              ", but only under FPSan and after all of its launches");
      run.refusal.reset();
    }
  }

  const DiffOptions& options;
  RingRuns rings;
  Comparison verdict;
  std::set<Feature> features;
  /// The square ring sees only the first order of exp, and one ring alone overturns no mismatch.
  bool needsReals = false;
  bool hasAskedReals = false;
  std::optional<Comparison> realComparison;
};

} // namespace

Comparison compareUnderFpsan(const DiffOptions& options, Subject& subject) {
  return Panel(options, subject).decide();
}

} // namespace ldsrace::diff
