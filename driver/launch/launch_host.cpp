// ldsrace-launch-host: the host program that `ldsrace launch` checks. It is an ordinary HIP
// program, and does as its command line says:
//   OBJECT KERNEL GRID BLOCK LDS_BYTES STACK_BYTES ARGUMENT_FILE [OFFSET BYTES INPUT OUTPUT]...
// Each group of four is a buffer; an empty INPUT means zeros, and an empty OUTPUT none.
#include <hip/hip_runtime_api.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <vector>

namespace {

struct Buffer {
  void* pointer;
  size_t bytes;
  std::string output;
};

void check(hipError_t result, const char* action) {
  if (result != hipSuccess)
    throw std::runtime_error(std::string("cannot ") + action + ": " + hipGetErrorString(result));
}

dim3 dimensions(const std::string& text) {
  dim3 result;
  std::istringstream(text) >> result.x >> result.y >> result.z;
  return result;
}

std::vector<char> readFile(const std::string& path, size_t bytes) {
  std::vector<char> contents(bytes);
  if (!std::ifstream(path).read(contents.data(), static_cast<std::streamsize>(bytes)))
    throw std::runtime_error("cannot read " + path);
  return contents;
}

void* makeBuffer(size_t bytes, const std::string& input) {
  void* pointer = nullptr;
  check(hipMalloc(&pointer, bytes), "allocate a buffer");
  check(input.empty()
            ? hipMemset(pointer, 0, bytes)
            : hipMemcpy(pointer, readFile(input, bytes).data(), bytes, hipMemcpyHostToDevice),
        "fill a buffer");
  return pointer;
}

void save(const Buffer& buffer) {
  std::vector<char> contents(buffer.bytes);
  check(hipMemcpy(contents.data(), buffer.pointer, buffer.bytes, hipMemcpyDeviceToHost),
        "read a buffer");
  if (!std::ofstream(buffer.output).write(contents.data(), std::ssize(contents)).flush())
    throw std::runtime_error("cannot write " + buffer.output);
}

void launch(const std::vector<std::string>& words) {
  size_t next = 0;
  auto word = [&] { return words.at(next++); };
  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  check(hipModuleLoad(&module, word().c_str()), "load the code object");
  check(hipModuleGetFunction(&function, module, word().c_str()), "find the kernel");
  dim3 grid = dimensions(word());
  dim3 block = dimensions(word());
  unsigned ldsBytes = std::stoul(word());
  if (size_t stackBytes = std::stoul(word()))
    check(hipDeviceSetLimit(hipLimitStackSize, stackBytes), "set the size of the stack");
  std::string argumentFile = word();
  size_t size = std::filesystem::file_size(argumentFile);
  std::vector<char> arguments = readFile(argumentFile, size);

  std::vector<Buffer> buffers;
  while (next < words.size()) {
    size_t offset = std::stoull(word());
    size_t bytes = std::stoull(word());
    auto address = reinterpret_cast<uint64_t>(makeBuffer(bytes, word()));
    std::memcpy(&arguments.at(offset), &address, sizeof address);
    buffers.push_back({reinterpret_cast<void*>(address), bytes, word()});
  }

  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, arguments.data(), HIP_LAUNCH_PARAM_BUFFER_SIZE,
                   &size, HIP_LAUNCH_PARAM_END};
  check(hipModuleLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, ldsBytes,
                              nullptr, nullptr, extra),
        "launch the kernel");
  check(hipDeviceSynchronize(), "finish the kernel");
  for (const Buffer& buffer : buffers)
    if (!buffer.output.empty())
      save(buffer);
}

} // namespace

int main(int count, char** words) try {
  launch({words + 1, words + count});
} catch (const std::exception& error) {
  std::cerr << "ldsrace: error: " << error.what() << '\n';
  return 1;
}
