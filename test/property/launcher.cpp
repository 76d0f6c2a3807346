// property_launcher CODE_OBJECT LAUNCHES: launches generated kernels. Each line of LAUNCHES is
//   KERNEL GRID_X Y Z BLOCK_X Y Z DYNAMIC_LDS ARGUMENT INPUT_SEED [TURN...]
// and is printed again after "ran", with the turns in which waves took the kernel's locks. A launch
// that is given turns repeats them.

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <sstream>
#include <vector>

namespace {

// As in prelude.h.
constexpr size_t inputWords = 8192;
constexpr size_t outputWords = 1 << 16;
constexpr size_t flagWords = 4096;
constexpr size_t turnWords = 4096;

void require(hipError_t status, const std::string& subject) {
  if (status != hipSuccess) {
    std::cerr << "property_launcher: " << subject << ": HIP error " << status << "\n";
    std::exit(2);
  }
}

void* allocate(size_t words) {
  void* address = nullptr;
  require(hipMalloc(&address, words * 4), "a buffer");
  return address;
}

// Every launch has the same buffers, so that only their contents tell two inputs apart.
struct Buffers {
  void* in = allocate(inputWords);
  void* out = allocate(outputWords);
  void* flags = allocate(flagWords);
  void* turns = allocate(turnWords);
};

void launch(hipModule_t module, Buffers& buffers, const std::string& line) {
  std::istringstream fields(line);
  std::string kernel;
  dim3 grid;
  dim3 block;
  unsigned dynamicLds = 0;
  unsigned argument = 0;
  unsigned inputSeed = 0;
  fields >> kernel >> grid.x >> grid.y >> grid.z >> block.x >> block.y >> block.z >> dynamicLds >>
      argument >> inputSeed;
  std::vector<unsigned> turns(std::istream_iterator<unsigned>(fields), {});
  turns.resize(turnWords);
  std::vector<unsigned> input(inputWords);
  std::ranges::generate(input, std::mt19937(inputSeed));
  input[0] = inputSeed;

  hipFunction_t function = nullptr;
  std::array<void*, 5> arguments = {
      static_cast<void*>(&buffers.in), static_cast<void*>(&buffers.out),
      static_cast<void*>(&buffers.flags), static_cast<void*>(&buffers.turns), &argument};
  require(hipModuleGetFunction(&function, module, kernel.c_str()), line);
  require(hipMemcpy(buffers.in, input.data(), inputWords * 4, hipMemcpyHostToDevice), line);
  require(hipMemcpy(buffers.turns, turns.data(), turnWords * 4, hipMemcpyHostToDevice), line);
  require(hipMemset(buffers.flags, 0, flagWords * 4), line);
  require(hipModuleLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                dynamicLds, nullptr, arguments.data(), nullptr),
          line);
  require(hipMemcpy(turns.data(), buffers.turns, turnWords * 4, hipMemcpyDeviceToHost), line);

  while (!turns.empty() && turns.back() == 0)
    turns.pop_back();
  std::cout << "ran " << line;
  for (unsigned turn : turns)
    std::cout << ' ' << turn;
  std::cout << '\n';
}

} // namespace

int main(int argc, char** argv) {
  std::ifstream launches(argc == 3 ? argv[2] : "");
  if (!launches) {
    std::cerr << "usage: property_launcher CODE_OBJECT LAUNCHES\n";
    return 2;
  }
  hipModule_t module = nullptr;
  require(hipModuleLoad(&module, argv[1]), argv[1]);
  Buffers buffers;
  for (std::string line; std::getline(launches, line);)
    launch(module, buffers, line);
  require(hipModuleUnload(module), argv[1]);
}
