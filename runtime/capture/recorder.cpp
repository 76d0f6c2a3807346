#include "runtime/capture/recorder.h"

#include "runtime/capture/output_tap.h"
#include "runtime/capture/trace_mapping.h"
#include "runtime/fpsan/symbols.h"
#include "runtime/host/session.h"
#include "simulator/environment.h"

#include <fmt/ranges.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <unistd.h>
#include <utility>

namespace ldsrace::capture {
namespace {

using Kind = Message::Kind;

/// Lets this thread wait and copy while another stream is being captured into a graph.
class RelaxedCapture {
public:
  RelaxedCapture() { (void)exchange(&mode); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { (void)exchange(&mode); }

private:
  hipError_t (*exchange)(hipStreamCaptureMode*) = HIP(hipThreadExchangeStreamCaptureMode);
  hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
};

uint64_t numberOf(const void* address) { return reinterpret_cast<uint64_t>(address); }

/// True also if the stream is invalid, since nothing will then run on it either.
bool onlyRecords(hipStream_t stream) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  return HIP(hipStreamIsCapturing)(stream, &status) != hipSuccess ||
         status != hipStreamCaptureStatusNone;
}

/// HIP is never told an image's size. The driver finds it in the headers, if it gets enough bytes.
std::string restOfMapping(const void* start) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    Range mapping;
    char dash = 0;
    std::istringstream(line) >> std::hex >> mapping.begin >> dash >> mapping.end;
    if (mapping.begin <= numberOf(start) && numberOf(start) < mapping.end)
      return {static_cast<const char*>(start), mapping.end - numberOf(start)};
  }
  return {};
}

std::string argumentsOf(const runtime::Launch& launch, const Ranges& parameters) {
  if (!launch.details || parameters.empty())
    return {};
  if (std::span<const char> packed = launch.details->packedArguments(); !packed.empty())
    return {packed.data(), packed.size()};
  std::string bytes(parameters.back().end, 0);
  for (size_t i = 0; i < parameters.size() && launch.details->arguments != nullptr; ++i)
    std::memcpy(&bytes[parameters[i].begin], launch.details->arguments[i], parameters[i].size());
  return bytes;
}

bool isDeviceMemory(const void* address) {
  hipPointerAttribute_t attributes = {};
  return HIP(hipPointerGetAttributes)(&attributes, address) == hipSuccess &&
         attributes.type == hipMemoryTypeDevice;
}

template <typename Function>
Function extensionOfSimulator(const char* name) {
  void* function = nullptr;
  using GetProcAddress = hipError_t(const char*, void**, int, uint64_t, void*);
  runtime::require(HIP_AS(hipGetProcAddress, GetProcAddress)(name, &function, 0, 0, nullptr), name);
  return reinterpret_cast<Function>(function);
}

} // namespace

Recorder::Recorder(const char* socketPath)
    : scans(isSet(scanVariable)), watchesHost(isSet(sim::environment::watchable)), memory(scans),
      driver(socketPath, memory), isTraced(std::getenv(traceVariable) != nullptr) {}

Recorder* Recorder::get() {
  static const char* const path = std::getenv(socketVariable);
  // Static destructors can still launch kernels.
  static Recorder* const instance = path != nullptr ? new Recorder(path) : nullptr;
  return instance;
}

template <typename Work>
void Recorder::guarded(Work work) {
  std::scoped_lock lock(mutex);
  try {
    work();
  } catch (const std::runtime_error& error) {
    addGap(error.what());
  }
}

void Recorder::addGap(const std::string& cause) { driver.tell({.kind = Kind::Gap, .name = cause}); }

//===--- Buffers ----------------------------------------------------------------------------===//

void Recorder::track(Kind kind, const void* address, const std::string& name, Buffer buffer) {
  if (address == nullptr || buffer.bytes == 0)
    return;
  buffer.device = runtime::requireCurrentDevice();
  buffers[numberOf(address)] = buffer;
  driver.tell({kind, {numberOf(address), numberOf(address) + buffer.bytes}, name});
  if (!buffer.isOfGraph)
    hostWrites.add({numberOf(address), numberOf(address) + buffer.bytes});
  hasExposedMemory |= buffer.home != Home::Device;
  if (buffer.home != Home::Device)
    driver.tell({Kind::Exposed, {numberOf(address), numberOf(address)}});
}

void Recorder::forgetIf(const std::function<bool(const Buffer&)>& condition) {
  std::vector<uint64_t> addresses;
  for (const auto& [address, buffer] : buffers)
    if (condition(buffer))
      addresses.push_back(address);
  for (uint64_t address : addresses)
    freed(reinterpret_cast<void*>(address), std::nullopt);
}

const Recorder::Buffer* Recorder::bufferAt(const void* address) const {
  auto after = buffers.upper_bound(numberOf(address));
  if (after == buffers.begin())
    return nullptr;
  const auto& [start, buffer] = *std::prev(after);
  return numberOf(address) - start < buffer.bytes ? &buffer : nullptr;
}

uint64_t Recorder::startOfBufferAt(const void* address) const {
  return std::prev(buffers.upper_bound(numberOf(address)))->first;
}

void Recorder::allocated(void* address, size_t bytes, const char* function,
                         std::optional<hipStream_t> stream) {
  if (stream && onlyRecords(*stream))
    return allocatedInGraph(address, bytes, function);
  guarded([&] {
    // Both programs must start from the same bytes. The simulator's are zeros already.
    if (scans && bytes != 0) {
      RelaxedCapture relaxed;
      HIP_REQUIRE(hipMemsetAsync, address, 0, bytes, stream.value_or(hipStreamPerThread));
      HIP_REQUIRE(hipStreamSynchronize, stream.value_or(hipStreamPerThread));
    }
    adopted(address, bytes, function);
  });
}

void Recorder::allocatedInGraph(void* address, size_t bytes, const char* function) {
  if (scans)
    addGap("memory that a graph allocates cannot be read on a GPU");
  else
    guarded([&] {
      if (!buffers.contains(numberOf(address)))
        track(Kind::Allocated, address, function, {.bytes = bytes, .isOfGraph = true});
    });
}

void Recorder::adopted(void* address, size_t bytes, const char* function) {
  guarded([&] {
    std::string_view name = function;
    Home home = name.find("Host") != std::string_view::npos ? Home::Host
                : name.ends_with("Managed")                 ? Home::Managed
                                                            : Home::Device;
    if (!buffers.contains(numberOf(address)))
      track(Kind::Allocated, address, function, {.bytes = bytes, .home = home});
  });
}

void Recorder::freed(void* address, std::optional<hipStream_t> stream) {
  std::scoped_lock lock(mutex);
  auto found = buffers.find(numberOf(address));
  if ((stream && onlyRecords(*stream)) || found == buffers.end())
    return;
  reportHostRead(found->first, found->second);
  hostWrites.forget(found->first);
  buffers.erase(found);
  driver.tell({Kind::Freed, {numberOf(address), numberOf(address)}});
}

/// Since the last call. Where the simulator cannot tell, any exposed buffer may have been.
bool Recorder::wasTouched(uint64_t address, const Buffer& buffer) const {
  return watchesHost && buffer.home != Home::Device &&
         (touchTest == nullptr || touchTest(reinterpret_cast<const void*>(address)));
}

void Recorder::reportHostRead(uint64_t address, const Buffer& buffer) {
  if (wasTouched(address, buffer))
    driver.tell({Kind::MayBeRead, {address, address}});
}

void Recorder::reportHostReads() {
  std::scoped_lock lock(mutex);
  for (const auto& [address, buffer] : buffers)
    reportHostRead(address, buffer);
}

void Recorder::resettingDevice() {
  guarded([&] {
    int device = runtime::requireCurrentDevice();
    forgetIf([&](const Buffer& buffer) { return buffer.device == device; });
    std::erase_if(announcedCode, [&](const auto& code) { return code.second == device; });
    memory.forgetDevice(device);
  });
}

void Recorder::addManagedVariable(void** address, size_t bytes, const char* name) {
  std::scoped_lock lock(mutex);
  managedVariables.push_back({address, bytes, name});
}

/// Whether the copy takes its bytes nearer to the host.
bool Recorder::bringsToHost(const void* to, const Buffer* source) const {
  const Buffer* target = bufferAt(to);
  return (source != nullptr ? source->home : Home::Device) <
         (target != nullptr ? target->home : Home::Host);
}

void Recorder::copying(const void* to, const void* from, size_t bytes, hipStream_t stream) {
  copyingBox(to, {from, bytes}, stream);
}

void Recorder::copyingBox(const void* to, Box from, hipStream_t stream) {
  guarded([&] {
    const Buffer* source = bufferAt(from.first);
    if (from.width == 0 || from.rows == 0 || from.slices == 0)
      return;
    if (onlyRecords(stream))
      return copyingInGraph(to, from);
    checkSource(from);
    Range firstRow = {numberOf(from.first), numberOf(from.first) + from.width};
    hostWrites.followCopy(numberOf(to), firstRow);
    if (!bringsToHost(to, source))
      return noteCopyOnDevice(to, firstRow);
    const char* last = static_cast<const char*>(from.first) + (from.slices - 1) * from.slicePitch +
                       (from.rows - 1) * from.rowPitch + from.width - 1;
    if (source == nullptr || source != bufferAt(last))
      return;
    Ranges runs;
    for (size_t slice = 0; slice < from.slices; ++slice)
      for (size_t row = 0; row < from.rows; ++row) {
        uint64_t start = numberOf(from.first) + slice * from.slicePitch + row * from.rowPitch;
        append(runs, {start, start + from.width});
      }
    RelaxedCapture relaxed;
    waitFor(stream);
    if (isTraced && hasStarted && !hostWrites.isWatching())
      hostWrites.watchFromNow(allBuffers());
    reportHostRead(startOfBufferAt(from.first), *source);
    for (Range run : runs)
      driver.standStill({Kind::CopyOut, run});
    comparedSource = from.first;
  });
}

void Recorder::copied(const void* from) {
  std::scoped_lock lock(mutex);
  if (const Buffer* source = bufferAt(from);
      std::exchange(comparedSource, nullptr) == from && source != nullptr)
    (void)wasTouched(startOfBufferAt(from), *source);
}

/// Only a copy could take what kernels write to the heap to the host, other than through a kernel.
void Recorder::checkSource(Box from) {
  if (hasStarted && !from.isInVariable && bufferAt(from.first) == nullptr &&
      isDeviceMemory(from.first))
    addGap("the host copies from memory that it did not allocate, such as the device's heap");
}

void Recorder::copyingInGraph(const void* to, Box box) {
  guarded([&] {
    const void* from = box.first;
    checkSource(box);
    addingGraphInput(from);
    if (!bringsToHost(to, bufferAt(from)))
      return noteCopyOnDevice(to, {numberOf(from), numberOf(from)});
    hasExposedMemory = true;
    graphsCopyToPlainMemory |= bufferAt(to) == nullptr;
    driver.tell({Kind::CopiedByGraph, {numberOf(from), numberOf(from)}});
  });
}

void Recorder::noteCopyOnDevice(const void* to, Range from) {
  if (bufferAt(to) != nullptr && bufferAt(reinterpret_cast<const void*>(from.begin)) != nullptr)
    driver.tell({.kind = Kind::CopyOnDevice,
                 .memory = from,
                 .data = packed(Ranges{{numberOf(to), numberOf(to) + from.size()}})});
}

void Recorder::copyingUnseen(const char* function) {
  driver.tell({.kind = Kind::UnseenCopy, .name = function});
}

void Recorder::addingHostNode() {
  std::scoped_lock lock(mutex);
  hasHostNodes = true;
  driver.tell({Kind::HostNode});
}

void Recorder::addingGraphInput(const void* from) {
  std::scoped_lock lock(mutex);
  graphsHaveUnseenInputs |= from == nullptr || (bufferAt(from) == nullptr && !isDeviceMemory(from));
}

/// Before any launch, since that of a graph with one kernel looks like another.
void Recorder::checkGraphs(bool hasSeveralKernels) {
  bool hidesArguments = scans && hasSeveralKernels;
  if (scans && hasSeveralKernels && (hasHostNodes || graphsCopyToPlainMemory))
    addGap("on a GPU, what a graph shows the host between two of its kernels cannot be compared");
  else if (isTraced && (hasHostNodes ||
                        (hostWrites.isWatching() && (graphsHaveUnseenInputs || hidesArguments))))
    addGap("under FPSan, what the host gives the kernels through a graph cannot be followed");
}

//===--- Code -------------------------------------------------------------------------------===//

void Recorder::loaded(hipModule_t module, const char* path) {
  std::scoped_lock lock(mutex);
  loadedImages[module] = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

void Recorder::loaded(hipModule_t module, const void* image) {
  std::scoped_lock lock(mutex);
  loadedImages[module] = restOfMapping(image);
}

void Recorder::unloading(const void* module) {
  std::scoped_lock lock(mutex);
  forgetIf([&](const Buffer& buffer) { return module != nullptr && buffer.module == module; });
  loadedImages.erase(module);
  std::erase_if(announcedCode, [&](const auto& code) { return code.first == module; });
}

void Recorder::announceCode(runtime::CodeModule& module, int device) {
  std::istringstream variables(
      driver
          .ask({.kind = Kind::Code,
                .data = module.isFatBinary() ? restOfMapping(module.fatBinaryImage())
                                             : loadedImages[module.handle()]})
          .data);
  runtime::runAside(device, [&] {
    for (std::string name; std::getline(variables, name);)
      if (std::optional variable = module.findVariable(device, name)) {
        if (name == fpsan::traceSymbol)
          pointAtTrace(variable->address);
        else
          track(Kind::Variable, variable->address, name,
                {.bytes = variable->bytes, .module = module.handle()});
      }
  });
}

std::string Recorder::announceKernel(const void* kernel, int device) {
  std::string symbol;
  runtime::Session::get().changeCode([&](runtime::LaunchPreparer& code) {
    runtime::CodeModule* module = nullptr;
    std::tie(symbol, module) = code.originOf(kernel);
    if (module == nullptr)
      throw std::runtime_error("a kernel was loaded neither by hipModuleLoad nor as a fat binary");
    if (announcedCode.emplace(module->handle(), device).second) {
      parametersByKernel.clear();
      announceCode(*module, device);
    }
  });
  if (scans && !parametersByKernel.contains(symbol))
    parametersByKernel[symbol] = unpacked(driver.ask({.kind = Kind::Kernel, .name = symbol}).data);
  return symbol;
}

//===--- Launches ---------------------------------------------------------------------------===//

void Recorder::countCapturingStreams(int change) {
  std::scoped_lock lock(mutex);
  capturingStreams += change;
}

void Recorder::waitFor(hipStream_t stream) const {
  HIP_REQUIRE(hipStreamSynchronize, stream);
  if (capturingStreams == 0) // It would end every capture.
    HIP_REQUIRE(hipDeviceSynchronize);
}

void Recorder::start() {
  for (const ManagedVariable& variable : std::exchange(managedVariables, {})) {
    if (*variable.address == nullptr)
      addGap(fmt::format("the managed variable {} has no memory yet", variable.name));
    track(Kind::Variable, *variable.address, variable.name,
          {.bytes = variable.bytes, .home = Home::Managed});
  }
  if (std::exchange(hasStarted, true))
    return;
  static const pid_t process = getpid();
  std::atexit([] {
    if (getpid() == process)
      get()->reportHostReads();
  });
  if (scans)
    return;
  touchTest = extensionOfSimulator<sim::WasTouched>(sim::wasTouchedName);
  extensionOfSimulator<sim::SetKernelListener>(sim::setKernelListenerName)(
      [](const char* kernel, std::span<const uint8_t> arguments, std::span<const Range> written) {
        get()->driver.reportLaunch(kernel, {arguments.begin(), arguments.end()}, written);
      });
}

Ranges Recorder::allBuffers() const {
  Ranges ranges;
  for (const auto& [address, buffer] : buffers)
    if (!buffer.isOfGraph)
      ranges.push_back({address, address + buffer.bytes});
  return ranges;
}

hipError_t Recorder::launch(std::span<const runtime::Launch> launches, hipStream_t stream,
                            const std::function<hipError_t()>& submit) {
  if (launches.empty() || onlyRecords(stream))
    return submit();
  std::scoped_lock lock(mutex);
  std::vector<std::string> kernels;
  MemoryReader::Snapshot before;
  uint64_t outputBefore = 0;
  guarded([&] {
    RelaxedCapture relaxed;
    waitFor(stream);
    start();
    reportHostReads();
    for (const runtime::Launch& launch : launches)
      kernels.push_back(announceKernel(launch.kernel, HIP(hipGetStreamDeviceId)(stream)));
    checkGraphs(launches.size() > 1);
    if (hostWrites.isWatching())
      driver.standStill({.kind = Kind::HostWrote, .data = packed(hostWrites.changes())});
    if (scans) {
      before = memory.snapshot(allBuffers());
      outputBefore = sizeOfOutput();
    }
  });
  std::string arguments = scans && kernels.size() == 1
                              ? argumentsOf(launches.front(), parametersByKernel[kernels.front()])
                              : "";
  hipError_t status = submit();
  if (status != hipSuccess) {
    addGap(fmt::format("a launch failed with {}", HIP(hipGetErrorName)(status)));
    return status;
  }
  guarded([&] {
    RelaxedCapture relaxed;
    waitFor(stream);
    if (scans) {
      driver.reportLaunch(fmt::format("{}", fmt::join(kernels, "\n")), std::move(arguments),
                          memory.changesSince(before));
      driver.tell({.kind = Kind::Printed, .data = outputSince(outputBefore)});
    }
    if (isTraced && (hasExposedMemory || hostWrites.isWatching()))
      hostWrites.watchFromNow(allBuffers());
    // The kernels' own touches are forgotten.
    for (const auto& [address, buffer] : buffers)
      (void)wasTouched(address, buffer);
  });
  return status;
}

} // namespace ldsrace::capture
