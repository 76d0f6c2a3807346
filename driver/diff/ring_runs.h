// Compares the two programs in any ring: first with the ring's own order, and then along the path
// that each takes with real floats.
#pragma once

#include "driver/diff/shared_trace.h"
#include "driver/diff/trial.h"

namespace ldsrace::diff {

/// Every function may throw BuildFailed.
class RingRuns {
public:
  RingRuns(const DiffOptions& options, Subject& subject) : options(options), subject(subject) {}

  Comparison compare(Arithmetic ring, fpsan::Trace::Keys keys = {},
                     const std::optional<Tolerance>& tolerance = std::nullopt);
  /// A hash of what exp, sin and cos were given in the last comparison, if it was in the cyclic
  /// ring.
  [[nodiscard]] Both<uint64_t> operandsOfExp() const;
  /// Both sides are built only once for each arithmetic.
  const Trial& trial(Arithmetic arithmetic);

  /// Runs the programs with real floats, and makes all later comparisons follow them. Returns why
  /// they cannot, if so.
  std::vector<report::Gap> recordRealPath();
  /// Whether all comparisons so far took that path anyway.
  [[nodiscard]] bool tookRealPath() const;
  /// Why the last mismatch on that path may be no fault, if it may.
  std::optional<report::Gap> doubt;

private:
  struct Request {
    Arithmetic ring;
    fpsan::Trace::Keys keys;
    const std::optional<Tolerance>& tolerance;
  };

  /// What sets apart the ways that one program can go.
  struct Path {
    uint64_t ofKernels;
    HostChoices ofHost;
    /// Where results alone decide, it also matters which of them the host asks for.
    bool needsAllCopies;

    [[nodiscard]] bool follows(const Path& real) const;
  };

  Comparison run(const Request& request, fpsan::Trace::Mode mode);
  Comparison record();
  Comparison follow(const Request& request);
  Comparison followSettled(const Request& request, int favoured, Comparison unsettled);
  [[nodiscard]] Both<Path> pathsOf(const Comparison& last) const;

  const DiffOptions& options;
  Subject& subject;
  std::map<Arithmetic, Trial> trials;
  Both<SharedTrace> traces;
  std::vector<Both<Path>> freePaths;
  /// Set once it is recorded.
  std::optional<Both<Path>> realPaths;
  bool hasImposed = false;
};

} // namespace ldsrace::diff
