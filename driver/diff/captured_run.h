// One side of a comparison: a program that runs from one launch to the next, and in between stands
// still so that its memory can be read. runtime/capture/ is its other half.
#pragma once

#include "driver/checked_run.h"
#include "driver/diff/background.h"
#include "driver/diff/buffer.h"
#include "driver/diff/host_choices.h"
#include "driver/diff/program_code.h"
#include "runtime/capture/channel.h"
#include "runtime/fpsan/symbols.h"

#include <set>

namespace ldsrace::diff {

using Environment = std::map<std::string, std::string>;

struct Program {
  std::string label; ///< Such as `-O0`.
  std::vector<std::string> words;
  driver::RunOptions options;
  Environment environment;
};

struct Launch {
  struct Writes {
    BufferPointer buffer;
    Ranges offsets;
  };

  uint64_t number = 0; ///< From 1.
  /// Mangled. A graph on a GPU is one launch, with a line for each kernel.
  std::string kernel;
  /// The buffers that the arguments point into, in their order.
  std::vector<BufferPointer> arguments;
  /// Variables first, and then in the order of allocation.
  std::vector<Writes> writes;

  /// Such as `launch 3, of scale(float*)`.
  [[nodiscard]] std::string description() const;
};

/// The program ended while it stood still.
struct ProgramLost : std::exception {};

/// What a run came to, apart from the contents of its buffers.
struct RunSummary {
  uint64_t launches = 0;
  std::map<std::string, uint64_t> launchesByKernel;
  uint64_t bytesWritten = 0;
  /// Why launches or their effects may be missing.
  std::vector<report::Gap> gaps;
  /// Set if the program chose to end in failure, by its status or by `abort`.
  std::optional<report::Gap> refusal;
  std::string lastOutput;
  /// What kernels printed, sorted.
  std::vector<std::string> printed;
  /// A way by which device memory may have reached the host unseen, if there is one.
  std::string unseenCopy;
  HostChoices hostChoices;

  std::set<std::string> operationsWithoutRule;
  std::set<std::string> kernelsWithoutFpsan;
  std::set<fpsan::Feature> features;

  /// For a run that came before this one, and ended well.
  void addWorkOf(const RunSummary& earlier);
};

class CapturedRun {
public:
  explicit CapturedRun(const Program& program);

  /// Lets the program go on. Empty once it has ended. Throws std::runtime_error if we are
  /// interrupted.
  std::optional<Launch> nextLaunch();
  /// The bytes at these offsets, one range after the other. Throws ProgramLost.
  std::string read(const Buffer& buffer, std::span<const Range> offsets);

  [[nodiscard]] const BufferMap& buffers() const { return knownBuffers; }
  [[nodiscard]] bool hasVariable(const std::string& symbol) const {
    return variablesBySymbol.contains(symbol);
  }
  [[nodiscard]] const RunSummary& summary() const { return facts; }

  /// Called, with the program standing still, before the host reads part of a buffer.
  std::function<void(const BufferPointer&, Range offsets)> onCopyOut;

private:
  std::optional<capture::Message> receive();
  void handle(const capture::Message& message);
  void expose(Buffer& buffer, bool byGraph);
  void checkRelay(const Buffer& buffer);
  void noteCopyOnDevice(const capture::Message& message);
  void noteHostWrites(const Ranges& addresses);
  void noteArguments(const ProgramCode::Kernel& kernel);
  void addBuffer(const capture::Message& message);
  void answerCode(const std::string& bytes);
  void answerKernel(const std::string& symbol);
  Launch launchOf(const capture::Message& message);
  void viewThroughArguments(Launch& launch, const ProgramCode::Kernel& kernel);
  bool takeAsNote(const Buffer& buffer);
  void addGap(const std::string& code, const std::string& text);
  void conclude();

  const Program& program;
  driver::PreparedRun prepared;
  std::optional<Background> process;
  std::optional<capture::Channel> listener, connection;
  bool wasConnected = false, standsStill = false, hasEnded = false;
  bool hasHostNodes = false, hostHasSeenResults = false;

  ProgramCode code;
  BufferMap knownBuffers;
  uint64_t allocations = 0;
  std::map<std::string, uint64_t> variablesBySymbol;
  /// With their symbols. A managed one comes before its code.
  std::vector<std::pair<BufferPointer, std::string>> untypedVariables;
  /// A variable becomes known only at the first launch from its code.
  std::set<uint64_t> exposedAddresses;
  std::map<uint64_t, uint64_t> exposedBySize;
  std::string arguments;
  RunSummary facts;
};

} // namespace ldsrace::diff
