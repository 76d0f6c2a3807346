// A wave makes a hostcall by popping a packet from the free stack of a shared buffer, filling in
// eight words for each lane, pushing it on the ready stack, and sleeping until the host has cleared
// its flag. The layouts are those that ROCm's device libraries (ockl) use.
#include "simulator/hip/host_services.h"

#include "simulator/address_space.h"
#include "simulator/device.h"
#include "simulator/environment.h"
#include "simulator/hip/printf_format.h"
#include "simulator/hip/process.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <fstream>

namespace ldsrace::hip {
namespace {

enum Service : uint32_t { Printf = 2, DeviceMemory = 3 };

/// One for each wave that can be resident: the device code assumes that it never runs out.
constexpr uint64_t packetCount =
    sim::device::computeUnits * sim::device::maxThreadsPerComputeUnit / sim::device::waveSize;
static_assert((packetCount & (packetCount - 1)) == 0, "the index of a packet is masked out");

struct PacketHeader {
  /// The index of the next packet on the stack, with a tag in the upper bits; 0 ends the stack.
  uint64_t next;
  uint64_t activeLanes;
  uint32_t service;
  std::atomic<uint32_t> awaitsAnswer;
};

using Payload = uint64_t[sim::device::waveSize][8];

struct HostcallBuffer {
  PacketHeader* headers;
  Payload* payloads;
  void* doorbell;
  uint64_t freeStack;
  std::atomic<uint64_t> readyStack;
  uint64_t indexMask;

  /// An HSA signal without a mailbox, so ringing it raises no interrupt: the wave's sleep is the
  /// cue.
  uint64_t signal[8];
  PacketHeader headerArray[packetCount];
  Payload payloadArray[packetCount];
};

/// The first word of each piece of a message, which is sent seven words at a time.
struct MessageDescriptor {
  uint64_t isFirst : 1;
  uint64_t isLast : 1;
  uint64_t reserved : 3;
  uint64_t words : 3;
  uint64_t id : 56;
};

struct PrintfBuffer {
  uint32_t usedBytes;
  uint32_t capacity;
  char records[HostChannel::printfBufferBytes];
};

/// The first word of a record in the printf buffer. The format, or its hash, comes next.
struct RecordHeader {
  uint32_t toStderr : 1;
  uint32_t hasConstantFormat : 1;
  uint32_t bytes : 30;
};

template <typename T>
T take(std::string_view& bytes) {
  T value{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  return value;
}

size_t print(bool toStderr, std::string_view format, std::string_view arguments) {
  std::string text = formatDevicePrintf(format, arguments);
  if (static const char* const copy = std::getenv(sim::environment::printfCopy); copy != nullptr)
    std::ofstream(copy, std::ios::app) << text + '\0';
  return std::fwrite(text.data(), 1, text.size(), toStderr ? stderr : stdout);
}

std::map<int, std::shared_ptr<DeviceHeap>> heapsByDevice;

} // namespace

/// Device code runs the allocator itself, in `state`, and asks the host only for large blocks.
class DeviceHeap {
public:
  explicit DeviceHeap(int device) : state(makeAllocation(stateBytes, MemoryKind::Device, device)) {}
  DeviceHeap(const DeviceHeap&) = delete;

  ~DeviceHeap() {
    for (const auto& [address, block] : blocks)
      addressSpace().free(block);
  }

  uint64_t allocate(uint64_t bytes) {
    // The allocator finds a slab, and tells a large block from a small one, by alignment.
    uint64_t alignment = bytes >= slabBytes ? slabBytes : pageBytes;
    void* block =
        bytes < (uint64_t{1} << 40) ? addressSpace().allocate(bytes + alignment) : nullptr;
    if (!block)
      return 0;
    uint64_t address = (reinterpret_cast<uint64_t>(block) + alignment - 1) / alignment * alignment;
    std::scoped_lock lock(mutex);
    blocks[address] = block;
    return address;
  }

  bool free(uint64_t address) {
    std::scoped_lock lock(mutex);
    auto block = blocks.extract(address);
    return block && addressSpace().free(block.mapped());
  }

  const std::shared_ptr<Allocation> state;

private:
  static constexpr size_t stateBytes = 128 << 10;
  static constexpr uint64_t slabBytes = 2 << 20;
  static constexpr uint64_t pageBytes = 4096;

  std::mutex mutex;
  std::map<uint64_t, void*> blocks;
};

HostChannel::HostChannel(int device)
    : hostcalls(makeAllocation(sizeof(HostcallBuffer), MemoryKind::Pinned, device)),
      printfRecords(makeAllocation(sizeof(PrintfBuffer), MemoryKind::Pinned, device)) {
  if (!heapsByDevice[device])
    heapsByDevice[device] = std::make_shared<DeviceHeap>(device);
  deviceHeap = heapsByDevice[device];
  reinterpret_cast<PrintfBuffer*>(printfRecords->pointer)->capacity = printfBufferBytes;

  auto& buffer = *reinterpret_cast<HostcallBuffer*>(hostcalls->pointer);
  buffer.headers = buffer.headerArray;
  buffer.payloads = buffer.payloadArray;
  buffer.doorbell = buffer.signal;
  buffer.indexMask = packetCount - 1;
  for (uint64_t index = 0; index < packetCount; ++index)
    buffer.headers[index].next = std::exchange(buffer.freeStack, index + packetCount);
}

uint64_t HostChannel::heap() const {
  return reinterpret_cast<uint64_t>(deviceHeap->state->pointer);
}

void HostChannel::serveHostcalls() {
  auto& buffer = *reinterpret_cast<HostcallBuffer*>(hostcalls->pointer);
  if (buffer.readyStack.load(std::memory_order_relaxed) == 0)
    return;
  std::scoped_lock lock(mutex);
  for (uint64_t packet = buffer.readyStack.exchange(0); packet != 0;) {
    uint64_t index = packet % packetCount;
    PacketHeader& header = buffer.headerArray[index];
    packet = header.next;
    for (uint32_t lane = 0; lane < sim::device::waveSize; ++lane)
      if (header.activeLanes >> lane & 1)
        serveLane(header.service, buffer.payloadArray[index][lane]);
    header.awaitsAnswer = 0;
  }
}

void HostChannel::serveLane(uint32_t service, uint64_t* slots) {
  if (service == Printf)
    continuePrintf(slots);
  else if (service != DeviceMemory)
    stopRun(hipErrorLaunchFailure,
            "the simulator does not implement hostcall service " + std::to_string(service));
  else if (slots[0] == 0)
    slots[0] = deviceHeap->allocate(slots[1]);
  else if (!deviceHeap->free(slots[0]))
    stopRun(hipErrorIllegalAddress, "a kernel freed memory that device malloc had not allocated");
}

void HostChannel::continuePrintf(uint64_t* slots) {
  auto descriptor = std::bit_cast<MessageDescriptor>(slots[0]);
  if (descriptor.isFirst) {
    descriptor.isFirst = 0;
    descriptor.id = nextMessageId++;
    slots[0] = std::bit_cast<uint64_t>(descriptor);
  }
  std::string& message = messages[descriptor.id];
  message.append(reinterpret_cast<const char*>(slots + 1), descriptor.words * sizeof(uint64_t));
  if (!descriptor.isLast)
    return;
  std::string_view rest = message;
  bool toStderr = take<uint64_t>(rest) & 1;
  std::string_view format = takePaddedString(rest);
  slots[0] = print(toStderr, format, rest);
  messages.erase(descriptor.id);
}

void HostChannel::flushPrintfBuffer(const PrintfFormats& formats) {
  auto& buffer = *reinterpret_cast<PrintfBuffer*>(printfRecords->pointer);
  std::string_view rest(buffer.records,
                        std::min(std::exchange(buffer.usedBytes, 0), printfBufferBytes));
  while (!rest.empty()) {
    auto header = take<RecordHeader>(rest);
    if (header.bytes < sizeof header)
      break;
    std::string_view record = rest.substr(0, header.bytes - sizeof header);
    rest.remove_prefix(record.size());
    std::string_view format;
    if (!header.hasConstantFormat)
      format = takePaddedString(record);
    else if (auto found = formats.find(take<uint64_t>(record)); found != formats.end())
      format = found->second;
    print(header.toStderr, format, record);
  }
}

void resetDeviceHeap(int device) { heapsByDevice.erase(device); }

} // namespace ldsrace::hip
