// Compares the results of two programs, whatever launches lead to them. The results are what the
// host copies back, in order, what it reads in place before a kernel writes there again, and the
// last contents of each buffer that a kernel wrote, if the host can read it or no later kernel was
// given it.
#pragma once

#include "driver/diff/captured_run.h"
#include "driver/diff/mismatch.h"

#include <deque>

namespace ldsrace::diff {

class ResultComparer {
public:
  struct Conclusion {
    std::optional<Mismatch> mismatch;
    /// Why the results cannot be matched up, if they cannot.
    std::string obstacle;
    uint64_t copies = 0;
    uint64_t buffers = 0;
  };

  /// Unless `followsAll`, only what the host reads or can read is kept, which is enough where the
  /// launches correspond.
  ResultComparer(Both<CapturedRun*> runs, BufferComparer& comparer, bool followsAll);
  ResultComparer(const ResultComparer&) = delete;
  ResultComparer& operator=(const ResultComparer&) = delete;

  /// The program must stand still after this launch.
  void add(int side, const Launch& launch);
  /// Once both have ended. If the launches agree, it is left to ask what the hosts took from them.
  Conclusion conclude(bool launchesAgree);
  /// Whether it would be one even if it were not exposed.
  [[nodiscard]] bool isResult(int side, const Buffer& buffer) const;

private:
  /// Bytes of a buffer, as they were at some time.
  struct Kept {
    BufferPointer buffer;
    Range extent;
    std::string bytes;
    Mismatch::Writer writer;
  };
  struct Output : Kept {
    capture::RangeSet written;
    bool wasCopied = false;
    bool wasPassedOn = false;
  };
  struct Side {
    CapturedRun* run;
    std::deque<Kept> copies; ///< Those that the other side has yet to make.
    std::map<const Buffer*, Output> outputs;
    size_t outputsAfterPruning = 0;
    std::set<uint64_t> launchesCopiedFrom;
    bool overwroteCopied = false;
    /// By whether they are exposed and by size, the buffers that kernels were given or wrote.
    std::map<std::pair<bool, uint64_t>, std::set<std::tuple<uint64_t, std::string>>> used;
  };
  /// What the hosts read from one pair of exposed buffers before it was written again.
  struct EarlierReads {
    Both<std::deque<Output>> unmatched;
    std::optional<Mismatch> mismatch;
  };

  void prune(Side& side) const;
  void addCopy(int side, const BufferPointer& buffer, Range offsets);
  void addEarlierRead(int side, const Output& output);
  void judgeEarlierReads(Conclusion& conclusion) const;
  std::optional<Mismatch> compare(Both<const Kept*> kept, const Ranges& offsets);
  std::optional<Mismatch> compareWritten(const Output& a, const Output& b);
  /// For outputs of one size that the two programs do not have equally many of.
  [[nodiscard]] bool isScratch(int side, const Output& output) const;
  void compareOutputs(Conclusion& conclusion, bool includingCopied, bool launchesAgree);

  Both<Side> sides;
  BufferComparer& comparer;
  const bool followsAll;
  Conclusion ofCopies;
  /// By size, and by Buffer::exposedPeers.
  std::map<std::pair<uint64_t, uint64_t>, EarlierReads> earlierReads;
};

} // namespace ldsrace::diff
