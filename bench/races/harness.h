// What a workload needs of the device: buffers, and timed launches of the benchmark's one kernel.
// It uses so little of HIP that a thin layer over another driver can stand in for the library.

#pragma once

#include <hip/hip_runtime_api.h>

#include <array>
#include <string>
#include <vector>

namespace ldsrace::bench {

// Passed to a kernel as the pointer that it starts with.
template <typename T>
struct Buffer {
  void* address;
  size_t count;
};

struct Shape {
  dim3 grid;
  dim3 block;
  unsigned dynamicLdsBytes = 0;
};

class Harness {
public:
  Harness(const std::string& codeObjectPath, const std::string& kernel, unsigned launches);
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;
  ~Harness();

  template <typename T>
  Buffer<T> input(const std::vector<T>& values) {
    void* address = allocate(values.size() * sizeof(T));
    copy(address, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice);
    return {address, values.size()};
  }

  // An output is zeroed before each launch, outside the timed span.
  template <typename T>
  Buffer<T> output(size_t count) {
    outputs.push_back({allocate(count * sizeof(T)), count * sizeof(T)});
    return {outputs.back().address, count};
  }

  template <typename T>
  static std::vector<T> read(Buffer<T> buffer) {
    std::vector<T> values(buffer.count);
    copy(values.data(), buffer.address, buffer.count * sizeof(T), hipMemcpyDeviceToHost);
    return values;
  }

  // Makes all the launches, and prints the time of each.
  template <typename... Arguments>
  void launch(const Shape& shape, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> addresses = {&arguments...};
    timeLaunches(shape, addresses.data());
  }

private:
  void* allocate(size_t bytes);
  static void copy(void* to, const void* from, size_t bytes, hipMemcpyKind direction);
  void timeLaunches(const Shape& shape, void** arguments);

  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  unsigned launches;
  std::vector<void*> allocations;
  std::vector<Buffer<std::byte>> outputs;
};

} // namespace ldsrace::bench
