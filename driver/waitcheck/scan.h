// Runs the wait analysis over files, in parallel. The results do not depend on the thread count.
#pragma once

#include "driver/waitcheck/results.h"
#include "waitcheck/checker.h"

#include <functional>
#include <optional>

namespace ldsrace::driver {

struct ScanOptions {
  unsigned jobs = 1;
  waitcheck::Options analysis;
  bool leavesOutUndecided = false;
  /// For a program whose loads to LDS are checked as it runs. A run cannot see an outstanding DS
  /// operation, so those are kept.
  bool leavesOutUndecidedLoads = false;

  /// The shape in which a kernel that declares none is launched, by its symbol, if that is known.
  std::function<std::optional<std::array<uint32_t, 3>>(const std::string&)> shapeOf;

  // What to check. Everything, by default.
  std::optional<std::string> target;
  std::optional<uint64_t> objectIndex;
  std::vector<std::string> kernelNames;
  std::optional<uint64_t> kernelEntry; ///< An offset in its section.
  bool skipsUnsupported = false;

  size_t maxListed = 32; ///< For each kernel.
  bool wantsDigests = false;
  bool onlyListsKernels = false;
  /// Told the fraction of the work that is done, by one thread at a time.
  std::function<void(double)> showProgress;
  /// Asked before each file. The files that are left have no result.
  bool (*shouldStop)() = [] { return false; };
};

/// A kernel may be named by its symbol, or as in the source with or without its parameters.
bool isNamed(const std::string& symbol, const std::string& wanted);

std::vector<FileScan> scanForMissingWaits(const std::vector<std::string>& paths,
                                          const ScanOptions& options);

} // namespace ldsrace::driver
