// The program's side of `ldsrace diff`. It tells the driver of every buffer, runs launches one at a
// time, and after each serves the bytes that were written. The simulator says which those are. On a
// GPU they are found by comparing all buffers with copies made before the launch.
#pragma once

#include "runtime/capture/driver_link.h"
#include "runtime/capture/host_writes.h"
#include "runtime/host/launch.h"
#include "simulator/kernel_listener.h"

#include <functional>
#include <map>
#include <mutex>
#include <set>

namespace ldsrace::runtime {
class CodeModule;
} // namespace ldsrace::runtime

namespace ldsrace::capture {

class Recorder {
public:
  /// Null unless the program runs under `ldsrace diff`.
  static Recorder* get();

  /// Has `submit` hand the launches to HIP, and reports their effects.
  hipError_t launch(std::span<const runtime::Launch> launches, hipStream_t stream,
                    const std::function<hipError_t()>& submit);

  /// `stream` is the one in whose order the memory is allocated or freed, if any.
  void allocated(void* address, size_t bytes, const char* function,
                 std::optional<hipStream_t> stream);
  void allocatedInGraph(void* address, size_t bytes, const char* function);
  /// For memory that already has its contents.
  void adopted(void* address, size_t bytes, const char* function);
  void freed(void* address, std::optional<hipStream_t> stream);
  void resettingDevice();
  /// HIP keeps the variable's address at `address`, though perhaps only once it has started.
  void addManagedVariable(void** address, size_t bytes, const char* name);

  void loaded(hipModule_t module, const char* path);
  void loaded(hipModule_t module, const void* image);
  /// `module` is a hipModule_t, or what registering a fat binary returned.
  void unloading(const void* module);

  /// Before a copy. Only one from a buffer to the host is reported.
  void copying(const void* to, const void* from, size_t bytes, hipStream_t stream);
  /// After a copy that has ended, which is then not taken for a read in place.
  void copied(const void* from);
  /// The source is `slices` times `rows` runs of `width` bytes.
  struct Box {
    const void* first;
    size_t width, rows = 1, rowPitch = 0, slices = 1, slicePitch = 0;
    bool isInVariable = false;
  };
  void copyingBox(const void* to, Box from, hipStream_t stream);
  /// A graph will make this copy whenever it runs.
  void copyingInGraph(const void* to, Box box);
  /// The copies of `function` are not followed.
  void copyingUnseen(const char* function);
  void addingHostNode();
  /// A graph will write bytes that come from there. Null stands for a fill, or an unknown place.
  void addingGraphInput(const void* from);
  void countCapturingStreams(int change);
  void addGap(const std::string& cause);

private:
  enum class Home : uint8_t { Device, Managed, Host };
  struct Buffer {
    uint64_t bytes = 0;
    int device = 0;
    const void* module = nullptr; ///< Of a variable.
    Home home = Home::Device;
    /// It has memory only while its graph runs.
    bool isOfGraph = false;
  };
  struct ManagedVariable {
    void** address;
    size_t bytes;
    std::string name;
  };

  explicit Recorder(const char* socketPath);

  template <typename Work>
  void guarded(Work work);

  void track(Message::Kind kind, const void* address, const std::string& name, Buffer buffer);
  void forgetIf(const std::function<bool(const Buffer&)>& condition);
  [[nodiscard]] const Buffer* bufferAt(const void* address) const;
  [[nodiscard]] uint64_t startOfBufferAt(const void* address) const;
  [[nodiscard]] bool bringsToHost(const void* to, const Buffer* source) const;

  void noteCopyOnDevice(const void* to, Range from);
  void checkSource(Box from);
  void checkGraphs(bool hasSeveralKernels);

  void waitFor(hipStream_t stream) const;
  void start();
  [[nodiscard]] bool wasTouched(uint64_t address, const Buffer& buffer) const;
  void reportHostRead(uint64_t address, const Buffer& buffer);
  void reportHostReads();
  void announceCode(runtime::CodeModule& module, int device);
  std::string announceKernel(const void* kernel, int device);
  [[nodiscard]] Ranges allBuffers() const;

  const bool scans; ///< See `scanVariable`.
  /// Whether the driver needs to know when the host reads exposed buffers.
  const bool watchesHost;
  sim::WasTouched touchTest = nullptr;
  MemoryReader memory;
  DriverLink driver;
  /// Under FPSan, the driver needs `hostWrites` once the host may have seen a result.
  const bool isTraced;
  HostWrites hostWrites{memory};
  bool hasExposedMemory = false, hasHostNodes = false, graphsCopyToPlainMemory = false,
       graphsHaveUnseenInputs = false;
  /// Of the last copy, if the driver saw all that it took.
  const void* comparedSource = nullptr;
  /// Held for a whole launch. A launch on several devices nests.
  std::recursive_mutex mutex;
  bool hasStarted = false;
  int capturingStreams = 0;
  std::map<uint64_t, Buffer> buffers;
  std::vector<ManagedVariable> managedVariables; ///< Those not yet tracked.
  std::map<const void*, std::string> loadedImages;
  std::set<std::pair<const void*, int>> announcedCode;
  std::map<std::string, Ranges> parametersByKernel;
};

/// Calls a member of the recorder, if there is one.
template <typename... Parameters, typename... Arguments>
void record(void (Recorder::*event)(Parameters...), Arguments&&... arguments) {
  if (Recorder* recorder = Recorder::get())
    (recorder->*event)(std::forward<Arguments>(arguments)...);
}

} // namespace ldsrace::capture
