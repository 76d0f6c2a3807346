// Times the simulator beside what the host can do natively. The two sides of each ratio take turns,
// and the fastest run of each counts. Every product is checked.
#include "bench/simulator/host_loop.h"
#include "isa/container.h"
#include "simulator/launch.h"

#include <fmt/format.h>
#include <llvm/Support/DynamicLibrary.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <algorithm>
#include <random>
#include <span>
#include <thread>

using namespace ldsrace;

namespace {

constexpr uint32_t n = 512;
const llvm::ExitOnError exitOnError("simulator_bench: ");

using Job = std::function<void()>;

void check(bool condition, const std::string& complaint) {
  if (!condition)
    exitOnError(llvm::createStringError(complaint));
}

/// In milliseconds.
std::pair<double, double> timeSideBySide(const Job& first, const Job& second) {
  auto time = [](const Job& job) {
    const auto start = std::chrono::steady_clock::now();
    job();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  std::pair fastest{time(first), time(second)};
  for (int round = 1; round < 21; ++round)
    fastest = {std::min(fastest.first, time(first)), std::min(fastest.second, time(second))};
  return fastest;
}

void compare(const char* name, const Job& job, const char* baselineName, const Job& baseline) {
  const auto [time, baselineTime] = timeSideBySide(job, baseline);
  fmt::print("{:<34}{:8.2f} ms   {:<24}{:8.2f} ms   ratio {:.2f}\n", name, time, baselineName,
             baselineTime, time / baselineTime);
}

class Products {
public:
  Products() {
    const auto file = exitOnError(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(KERNELS)));
    module = exitOnError(
        sim::Module::load(memory, exitOnError(isa::findImages(file->getBuffer())).at(0).bytes));
    // Small integers, so that every order of summation gives the same result.
    std::minstd_rand random(std::random_device{}());
    for (size_t index = 0; index < size_t{n} * n; ++index) {
      aHalves[index] = static_cast<_Float16>(a[index] = static_cast<float>(random() % 9) - 4);
      bHalves[index % n * n + index / n] =
          static_cast<_Float16>(b[index] = static_cast<float>(random() % 9) - 4);
    }
    multiplyOnHost(a.data(), b.data(), expected.data(), n);
  }

  Job onHost() {
    return checked([this] { multiplyOnHost(a.data(), b.data(), c.data(), n); });
  }

  /// Empty if OpenBLAS is not installed.
  Job withOpenBlas() {
    using Sgemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int,
                       float, float*, int);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    // An older OpenBLAS falls back to SSE on a processor that it does not know.
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell", 0);
    auto library = llvm::sys::DynamicLibrary::getPermanentLibrary("libopenblas.so.0");
    auto* sgemm = reinterpret_cast<Sgemm*>(library.getAddressOfSymbol("cblas_sgemm"));
    constexpr int rowMajor = 101;
    constexpr int notTransposed = 111;
    return !sgemm ? Job() : checked([=, this] {
      sgemm(rowMajor, notTransposed, notTransposed, n, n, n, 1, a.data(), n, b.data(), n, 0,
            c.data(), n);
    });
  }

  Job tiled(sim::Options options, sim::Observation observation = {}) {
    return simulated({.kernel = module->findKernel("tiled"),
                      .gridThreads = {n, n, 1},
                      .block = {16, 16, 1},
                      .observation = std::move(observation)},
                     a.data(), b.data(), options);
  }

  Job mfma(sim::Options options) {
    return simulated({.kernel = module->findKernel("mfma"),
                      .gridThreads = {n / 64 * 256, n / 64, 1},
                      .block = {256, 1, 1}},
                     aHalves.data(), bHalves.data(), options);
  }

private:
  template <class T>
  std::span<T> allocate() {
    return {static_cast<T*>(memory.allocate(sizeof(T) * n * n)), size_t{n} * n};
  }

  Job checked(const Job& multiply) {
    return [=, this] {
      std::ranges::fill(c, 0);
      multiply();
      check(std::ranges::equal(c, expected), "a product is wrong");
    };
  }

  Job simulated(const sim::Dispatch& shape, const void* left, const void* right,
                sim::Options options) {
    return checked([=, this] {
      const std::array<uint64_t, 4> arguments{reinterpret_cast<uint64_t>(left),
                                              reinterpret_cast<uint64_t>(right),
                                              reinterpret_cast<uint64_t>(c.data()), n};
      sim::Dispatch dispatch = shape;
      dispatch.arguments = {reinterpret_cast<const uint8_t*>(arguments.data()), sizeof(arguments)};
      const sim::LaunchResult result = sim::launch(memory, dispatch, options);
      check(!result.fault, result.fault ? result.fault->message : "");
    });
  }

  sim::AddressSpace memory;
  std::unique_ptr<sim::Module> module;
  std::span<float> a = allocate<float>();
  std::span<float> b = allocate<float>();
  std::span<float> c = allocate<float>();
  std::span<float> expected = allocate<float>();
  std::span<_Float16> aHalves = allocate<_Float16>();
  std::span<_Float16> bHalves = allocate<_Float16>();
};

Job program(const std::vector<llvm::StringRef>& command) {
  return [=] {
    const int status =
        llvm::sys::ExecuteAndWait(command[0], command, {}, {std::nullopt, "", std::nullopt});
    check(status == 0, command[0].str() + " failed");
  };
}

} // namespace

int main() {
  Products products;
  const Job host = products.onHost();
  const Job tiled = products.tiled({.threads = 1});
  const sim::Observation idle{
      [](const sim::WorkgroupInfo&) { return std::make_unique<sim::WorkgroupObserver>(); }};
  compare("tiled FP32 GEMM", tiled, "scalar host loop", host);
  compare("  with AVX2 only", products.tiled({.threads = 1, .allowAvx512 = false}),
          "scalar host loop", host);
  compare("  with late loads", products.tiled({.threads = 1, .lateLoads = true}), "without", tiled);
  compare("  with an observer that is idle", products.tiled({.threads = 1}, idle), "without",
          tiled);
  compare("  on one thread", tiled, "on two", products.tiled({.threads = 2}));
  // Shows how much a second core can give here at all.
  Products others;
  const Job otherTiled = others.tiled({.threads = 1});
  compare(
      "  two that share nothing, in turn",
      [&] {
        tiled();
        otherTiled();
      },
      "at once",
      [&] {
        const std::jthread second(otherTiled);
        tiled();
      });
  if (const Job openBlas = products.withOpenBlas())
    compare("MFMA GEMM", products.mfma({.threads = 1}), "OpenBLAS sgemm", openBlas);
  else
    fmt::print("MFMA GEMM: install OpenBLAS (libopenblas0) to compare with it\n");
  setenv("LD_LIBRARY_PATH", LIBRARY_FOLDER, 1);
  compare("a trivial HIP program", program({TRIVIAL_PROGRAM}), "llvm-objdump --version",
          program({OBJDUMP, "--version"}));
}
