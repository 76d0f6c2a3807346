// Runs one kernel dispatch to its end.
#pragma once

#include "simulator/module.h"
#include "simulator/observer.h"

#include <array>
#include <chrono>
#include <functional>

namespace ldsrace::sim {

class WriteLog;

struct Options {
  /// Varies the order and the time slices of waves.
  uint64_t seed = 0;
  /// The most host threads that one dispatch uses; 0 is one per core.
  unsigned threads = 0;
  /// Each load delivers its result only at the wait that covers it.
  bool lateLoads = false;
  /// The waves of a workgroup take turns after every instruction, whatever the seed. It is slow,
  /// but close to a GPU's timing, which some racy kernels need in order to give the right answer.
  bool lockstep = false;
  /// A wave runs until it waits, or for millions of instructions. The order of atomics then follows
  /// from the seed and the barriers, and not from the length of the code.
  bool longSlices = false;
  /// A direction, numbered as in MODE, that sums and products take in place of the nearest. How far
  /// that moves a result shows how much of it is rounding error.
  uint8_t rounding = 0;
  /// Otherwise AVX2 is used even where the host has more.
  bool allowAvx512 = true;
  /// How long every wave of every dispatch may spin, with nothing changing, before that counts as a
  /// deadlock. Until then the host may still set the flag that they wait for.
  std::chrono::milliseconds deadlockPatience{5000};
};

/// The host's side of device `printf`, `assert` and `malloc`. The addresses become the hidden
/// arguments of the same names, and must lie in the address space.
struct HostServices {
  uint64_t hostcallBuffer = 0;
  uint64_t printfBuffer = 0;
  uint64_t heap = 0;
  /// Called when a wave raises an interrupt (`s_sendmsg`) or sleeps, on the thread that runs the
  /// wave, so possibly on several at once. It should answer any pending hostcall before it returns.
  std::function<void()> serve;
};

/// The place of a dispatch among those of a cooperative launch on several devices.
struct MultiGrid {
  /// Eight zeroed bytes in the address space, which all of the grids share.
  uint64_t barrier = 0;
  uint32_t index = 0;
  uint32_t count = 1;
  uint64_t threadsInEarlierGrids = 0;
  uint64_t threadsInLaterGrids = 0;
};

struct Dispatch {
  const Kernel* kernel = nullptr;
  /// In threads, as in an AQL packet. The last workgroup of a dimension may be partial.
  std::array<uint32_t, 3> gridThreads{1, 1, 1};
  std::array<uint32_t, 3> block{1, 1, 1};
  uint32_t dynamicLdsBytes = 0;
  /// The explicit arguments, laid out as `Kernel::arguments` says.
  llvm::ArrayRef<uint8_t> arguments;
  /// Sets up grid-wide synchronisation. It is a fault unless all workgroups fit at once.
  bool cooperative = false;
  MultiGrid multiGrid;
  /// Per lane, for a kernel that recurses or calls through pointers (`hipLimitStackSize`).
  uint32_t dynamicStackBytes = 1024;
  HostServices host;
  Observation observation;
  /// If given, it learns which bytes of global memory are written.
  WriteLog* writes = nullptr;
};

struct Fault {
  enum class Kind { InvalidLaunch, UnknownInstruction, BadAddress, Trap, Deadlock };
  Kind kind;
  /// Names the cause, kernel, code offset and source line.
  std::string message;
};

struct LaunchResult {
  uint64_t waveInstructions = 0;
  std::optional<Fault> fault;
};

/// Returns when the dispatch has ended; the calling thread is one of those that run it. Several
/// threads may launch at once, and their dispatches then overlap.
LaunchResult launch(AddressSpace& memory, const Dispatch& dispatch, const Options& options);

} // namespace ldsrace::sim
