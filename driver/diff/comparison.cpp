// Launches are compared one by one, and then the results. Where the programs may differ by design,
// the results alone decide if the launches turn out not to correspond.
#include "driver/diff/comparison.h"

#include "driver/diff/launch_comparer.h"
#include "driver/diff/result_comparer.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace ldsrace::diff {
namespace {

class Comparer {
public:
  Comparer(const Both<Program>& programs, const ComparisonRules& rules)
      : rules(rules), first(programs[0]), second(programs[1]),
        buffers(rules.arithmetic, rules.tolerance), launches(runs, buffers),
        results(runs, buffers, rules.mayDifferByDesign()),
        outcome{{programs[0].label, programs[1].label}, rules.arithmetic} {}

  Comparison run() {
    try {
      while (step()) {
      }
    } catch (const ProgramLost&) {
      outcome.gaps.push_back(
          {"uncaptured_launch", "a program ended while its memory was being read"});
      for (CapturedRun* run : runs) {
        run->onCopyOut = nullptr;
        while (run->nextLaunch()) {
        }
      }
    }
    for (int side : {0, 1}) {
      outcome.runs[side] = runs[side]->summary();
      llvm::append_range(outcome.gaps, outcome.runs[side].gaps);
    }
    judge();
    if (outcome.agrees() && !rules.tolerance)
      judgePrinting();
    if (rules.arithmetic != Arithmetic::Real)
      judgeFpsan();
    return std::move(outcome);
  }

private:
  /// Returns whether to go on.
  bool step() {
    Both<std::optional<Launch>> next = {first.nextLaunch(), second.nextLaunch()};
    if (!next[0] && !next[1])
      return false;
    if (!rules.comparesOnlyResults)
      launches.compare(next);
    for (int side : {0, 1})
      if (next[side])
        results.add(side, *next[side]);
    return launches.mismatches.empty() || rules.mayDifferByDesign() || rules.runsToEnd;
  }

  [[nodiscard]] std::string contrast(const Both<std::string>& texts) const {
    return fmt::format("{}: {}; {}: {}", outcome.labels[0], texts[0], outcome.labels[1], texts[1]);
  }

  /// Other kernels may use a buffer between two launches in another way, and under FPSan so may the
  /// same ones: it is there to compare other groupings of a sum.
  [[nodiscard]] bool isFinal(const Mismatch& mismatch) const {
    if (!rules.mayDifferByDesign() || (!launches.renaming && !outcome.gaps.empty()))
      return true;
    if (launches.divergence)
      return false;
    const auto& [a, b] = mismatch.buffer;
    if (a->isExposed || b->isExposed || (results.isResult(0, *a) && results.isResult(1, *b)))
      return true;
    return !launches.renaming &&
           (!rules.allowsOtherPartialResults || results.isResult(0, *a) || results.isResult(1, *b));
  }

  void judge() {
    if (auto found =
            llvm::find_if(launches.mismatches, [&](const Mismatch& m) { return isFinal(m); });
        found != launches.mismatches.end()) {
      outcome.mismatch = *found;
      outcome.mismatch->mayBeScratch =
          rules.mayDifferByDesign() && (launches.renaming || rules.allowsOtherPartialResults) &&
          found->buffer[0]->isExposed && !results.isResult(0, *found->buffer[0]) &&
          !results.isResult(1, *found->buffer[1]);
      return;
    }
    if (!outcome.gaps.empty())
      return;
    for (int side : {0, 1})
      if (outcome.runs[side].launches == 0)
        outcome.gaps.push_back(
            {"nothing_launched", outcome.labels[side] + ": no kernel was launched"});
    if (outcome.gaps.empty() && !rules.allowsNoWrites &&
        outcome.runs[0].bytesWritten + outcome.runs[1].bytesWritten == 0)
      outcome.gaps.push_back(
          {"nothing_compared", "no kernel changed any memory that the host can reach"});
    if (!outcome.gaps.empty())
      return;

    if (rules.mayDifferByDesign() || (!launches.divergence && !launches.renaming))
      judgeResults();
    else
      outcome.gaps.push_back(
          {"launches_differ",
           fmt::format("the programs do not make the same launches ({}); --results-only compares "
                       "what they end with",
                       contrast(launches.renaming ? *launches.renaming : *launches.divergence))});
    if (buffers.paddingBytes != 0)
      outcome.notes.push_back(fmt::format("{} bytes of padding in structs differ, and were ignored",
                                          buffers.paddingBytes));
  }

  void judgeResults() {
    bool launchesAgree =
        !rules.comparesOnlyResults && !launches.divergence && launches.mismatches.empty();
    outcome.restsOnResults = !launchesAgree;
    ResultComparer::Conclusion conclusion = results.conclude(launchesAgree);
    if (launches.divergence)
      outcome.notes.push_back(
          fmt::format("the launches do not correspond ({}), so only results are compared",
                      contrast(*launches.divergence)));
    else if (!launches.mismatches.empty() && !conclusion.mismatch)
      outcome.notes.push_back(fmt::format(
          "{} differs after launch {}, but the host does not read it, so only results are compared",
          launches.mismatches.front().buffer[0]->description(),
          launches.mismatches.front().writer[0].launch));
    if (conclusion.mismatch)
      outcome.mismatch = launches.divergence || launches.mismatches.empty()
                             ? conclusion.mismatch
                             : launches.mismatches.front();
    else if (!conclusion.obstacle.empty())
      outcome.gaps.push_back(
          {"launches_differ", "the results cannot be matched up: " + conclusion.obstacle});
    else if (!launchesAgree)
      outcome.notes.push_back(
          fmt::format("results compared: {} copied to the host, {} left in buffers",
                      conclusion.copies, conclusion.buffers));
  }

  /// A text may hold an address or a time, so another one is no proof of a fault.
  void judgePrinting() {
    const auto &a = outcome.runs[0].printed, &b = outcome.runs[1].printed;
    if (a == b)
      return;
    auto [inA, inB] = std::ranges::mismatch(a, b);
    int side = inB == b.end() || (inA != a.end() && *inA < *inB) ? 0 : 1;
    outcome.gaps.push_back(
        {"printf_differs",
         fmt::format("{}: a kernel prints \"{}\" more often than the other program's do",
                     outcome.labels[side],
                     llvm::StringRef(side == 0 ? *inA : *inB).trim().take_front(200).str())});
  }

  /// Real arithmetic among the rest can both cause a mismatch and hide one.
  void judgeFpsan() {
    std::set<std::string> causes;
    for (const RunSummary& run : outcome.runs) {
      for (const std::string& operation : run.operationsWithoutRule)
        causes.insert("FPSan has no rule for " + operation);
      for (const std::string& kernel : run.kernelsWithoutFpsan)
        causes.insert(fmt::format("kernel {} was not built with FPSan", report::demangle(kernel)));
    }
    for (const std::string& cause : causes)
      outcome.gaps.push_back(
          {cause.starts_with("FPSan") ? "fpsan_no_rule" : "fpsan_not_instrumented", cause});
    if (!causes.empty())
      outcome.mismatch.reset();
  }

  const ComparisonRules& rules;
  CapturedRun first, second;
  const Both<CapturedRun*> runs = {&first, &second};
  BufferComparer buffers;
  LaunchComparer launches;
  ResultComparer results;
  Comparison outcome;
};

} // namespace

std::vector<report::Gap> Comparison::gapsAndRefusals() const {
  std::vector<report::Gap> all = gaps;
  for (const RunSummary& run : runs)
    if (run.refusal)
      all.push_back(*run.refusal);
  return all;
}

Comparison compare(const Both<Program>& programs, const ComparisonRules& rules) {
  return Comparer(programs, rules).run();
}

} // namespace ldsrace::diff
