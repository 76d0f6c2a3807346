// Each program follows its own real run, so where rounding tipped a comparison in only one of them,
// they differ through no fault. Such close calls are settled, once in favour of each program, and
// the programs must agree both times.
#include "driver/diff/ring_runs.h"

#include "driver/diff/close_calls.h"
#include "simulator/environment.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace ldsrace::diff {
namespace {

using TraceMode = fpsan::Trace::Mode;

report::Gap otherPath(const std::string& cause) { return {"fpsan_other_path", cause}; }

report::Gap closeCall() {
  return {"fpsan_close_call", "the programs differ on the path that real floats take, but perhaps "
                              "only because rounding tipped a comparison"};
}

} // namespace

const Trial& RingRuns::trial(Arithmetic arithmetic) {
  return trials.try_emplace(arithmetic, options, subject, arithmetic).first->second;
}

bool RingRuns::Path::follows(const Path& real) const {
  return ofKernels == real.ofKernels && ofHost.hasInputsOf(real.ofHost) &&
         (!needsAllCopies || ofHost.hasCopiesOf(real.ofHost));
}

Both<RingRuns::Path> RingRuns::pathsOf(const Comparison& last) const {
  auto of = [&](int side) {
    return Path{traces[side].lastRun().path, last.runs[side].hostChoices, last.restsOnResults};
  };
  return {of(0), of(1)};
}

Both<uint64_t> RingRuns::operandsOfExp() const {
  return {traces[0].lastRun().operands, traces[1].lastRun().operands};
}

Comparison RingRuns::run(const Request& request, TraceMode mode) {
  auto runOnce = [&](TraceMode ofOperands, const std::optional<Tolerance>& tolerance) {
    bool isTraced = mode != TraceMode::Free || ofOperands != TraceMode::Free;
    Both<Environment> environments;
    for (int side : {0, 1}) {
      traces[side].rewind(mode, request.keys, ofOperands);
      environments[side][capture::traceVariable] = traces[side].path();
      if (isTraced)
        environments[side][sim::environment::longSlices] = "1";
    }
    return trial(request.ring).compare(tolerance, environments, /*runsToEnd=*/isTraced);
  };
  if (request.keys.operands != fpsan::Trace::Operands::Replayed)
    return runOnce(TraceMode::Free, request.tolerance);
  Comparison recording = runOnce(TraceMode::Record, Tolerance::ofAnything());
  return recording.gaps.empty() ? runOnce(TraceMode::Follow, request.tolerance) : recording;
}

Comparison RingRuns::record() {
  Comparison real = run({Arithmetic::Recorded, {}, Tolerance::ofAnything()}, TraceMode::Record);
  realPaths = pathsOf(real);
  return real;
}

std::vector<report::Gap> RingRuns::recordRealPath() {
  std::vector<report::Gap> gaps = record().gapsAndRefusals();
  for (report::Gap& gap : gaps)
    gap.text = "with real floats: " + gap.text;
  if (traces[0].lastRun().hasStrayed != 0 || traces[1].lastRun().hasStrayed != 0)
    gaps.push_back(otherPath(fmt::format("a program makes more than {} comparisons of floats, too "
                                         "many to record; try a smaller problem",
                                         fpsan::Trace::capacity - 1)));
  if (gaps.empty() && (traces[0].lastRun().path == 0 || traces[1].lastRun().path == 0))
    gaps.push_back(otherPath("the run with real floats recorded nothing"));
  return gaps;
}

bool RingRuns::tookRealPath() const {
  return traces[0].decisions().empty() && traces[1].decisions().empty() &&
         llvm::all_of(freePaths, [&](const Both<Path>& paths) {
           return paths[0].follows((*realPaths)[0]) && paths[1].follows((*realPaths)[1]);
         });
}

Comparison RingRuns::follow(const Request& request) {
  Comparison comparison = run(request, TraceMode::Follow);
  Both<Path> paths = pathsOf(comparison);
  for (int side : {0, 1})
    if (traces[side].lastRun().hasStrayed != 0 || !paths[side].follows((*realPaths)[side])) {
      comparison.mismatch.reset();
      comparison.gaps.push_back(
          otherPath(comparison.labels[side] +
                    ": under FPSan it does not take the path that it takes with real floats; " +
                    (paths[side].ofHost.hasInputsOf((*realPaths)[side].ofHost)
                         ? "the host may steer it by floats, or a kernel by their bits"
                         : "what the host gives the kernels depends on their results")));
    }
  return comparison;
}

Comparison RingRuns::followSettled(const Request& request, int favoured, Comparison unsettled) {
  // A settled call changes the elements of all that depend on it, and so uncovers the next.
  constexpr int mostRounds = 6;
  Comparison comparison = std::move(unsettled);
  for (int round = 0; comparison.mismatch; ++round) {
    Settlement settlement =
        settleCloseCalls({traces[0].decisions(), traces[1].decisions()}, favoured);
    hasImposed |= settlement.changed != 0;
    if (settlement.changed == 0 || round == mostRounds) {
      if (settlement.changed != 0 || settlement.isAmbiguous)
        doubt = closeCall();
      break;
    }
    record(); // Threads may now come to other decisions.
    comparison = follow(request);
  }
  return comparison;
}

Comparison RingRuns::compare(Arithmetic ring, fpsan::Trace::Keys keys,
                             const std::optional<Tolerance>& tolerance) {
  Request request = {ring, keys, tolerance};
  if (!realPaths) {
    Comparison comparison = run(request, TraceMode::Free);
    if (comparison.agrees())
      freePaths.push_back(pathsOf(comparison));
    return comparison;
  }

  auto followAfresh = [&] {
    if (std::exchange(hasImposed, false)) {
      for (SharedTrace& trace : traces)
        for (fpsan::Decision& decision : trace.decisions())
          decision.isImposed = false;
      record();
    }
    return follow(request);
  };
  Comparison plain = followAfresh();
  if (!plain.mismatch)
    return plain;
  doubt.reset();
  Comparison first = followSettled(request, 0, plain);
  if (hasImposed) {
    Comparison second = followSettled(request, 1, followAfresh());
    if (first.agrees() && second.agrees()) {
      first.notes.emplace_back("rounding tipped some comparisons, and the programs agree whichever "
                               "way those go");
      return first;
    }
    if (!first.mismatch || !second.mismatch)
      doubt = closeCall();
  }
  auto isSpliced = [](const SharedTrace& trace) {
    return llvm::is_contained(
        llvm::map_range(trace.decisions(), std::mem_fn(&fpsan::Decision::kind)),
        fpsan::Decision::Kind::Bits);
  };
  if (!doubt && llvm::any_of(traces, isSpliced))
    doubt = otherPath("the programs differ on the path that real floats take, but perhaps only "
                      "because they take a float's bits apart");
  return plain;
}

} // namespace ldsrace::diff
