#include "test/unit/simulator/kernel_test.h"

#include "isa/assembler.h"

#include <fmt/format.h>

#include <numeric>

namespace ldsrace::sim {

static constexpr const char* kernelText = R"(.text
.globl test
.p2align 8
.type test,@function
test:
s_load_dwordx2 s[4:5], s[0:1], 0
s_waitcnt lgkmcnt(0)
s_mov_b64 s[8:9], s[4:5]
s_mov_b32 s10, {dataBytes}
s_mov_b32 s11, 0x20000
v_lshlrev_b32 v1, 2, v0
{code}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel test
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 72
.amdhsa_next_free_sgpr 32
.amdhsa_accum_offset 64
.amdhsa_float_denorm_mode_32 3
.amdhsa_group_segment_fixed_size {ldsBytes}
.amdhsa_private_segment_fixed_size {scratchBytes}
.end_amdhsa_kernel
)";

std::span<uint32_t> KernelTest::allocateData() {
  const std::span words(static_cast<uint32_t*>(memory.allocate(4 * dataWords)), dataWords);
  std::iota(words.begin(), words.end(), 1000);
  return words;
}

LaunchResult KernelTest::run(const std::string& code, const KernelShape& shape) {
  const llvm::ExitOnError exitOnError(code + ": ");
  std::string text =
      fmt::format(fmt::runtime(kernelText), fmt::arg("dataBytes", data.size_bytes()),
                  fmt::arg("code", code), fmt::arg("ldsBytes", shape.ldsBytes),
                  fmt::arg("scratchBytes", std::string_view(shape.processor) == "gfx90a" ? 0 : 64));
  std::ranges::replace(text, '|', '\n');
  isa::initializeLlvmTarget();
  const auto target = exitOnError(isa::McTarget::create(shape.processor));
  const std::string object = exitOnError(isa::assembleObject(*target, text, "test.s"));
  const auto module = exitOnError(Module::load(memory, object));

  const uint32_t* address = data.data();
  return launch(memory,
                {.kernel = module->findKernel("test"),
                 .gridThreads = {shape.workgroups * shape.threads, 1, 1},
                 .block = {shape.threads, 1, 1},
                 .arguments = {reinterpret_cast<const uint8_t*>(&address), sizeof(uint64_t)},
                 .observation = shape.observation},
                options);
}

std::string KernelTest::faultOf(const std::string& code, Fault::Kind kind,
                                const KernelShape& shape) {
  const std::optional<Fault> fault = run(code, shape).fault;
  EXPECT_TRUE(fault && fault->kind == kind) << code;
  return fault ? fault->message : "";
}

Lanes KernelTest::lanesAfter(const std::string& code, const KernelShape& shape) {
  const std::vector<uint32_t> before(data.begin(), data.end());
  std::optional<Lanes> first;
  for (const bool isPlain : {true, false}) {
    options.allowAvx512 = isPlain;
    options.lateLoads = !isPlain;
    const LaunchResult result =
        run(code + "| s_waitcnt 0 | s_mov_b64 exec, -1 | global_store_dword v1, v2, s[4:5]", shape);
    EXPECT_EQ(result.fault ? result.fault->message : "", "") << code;
    Lanes lanes;
    std::ranges::copy(data.first(lanes.size()), lanes.begin());
    std::ranges::copy(before, data.begin());
    EXPECT_EQ(lanes, first.value_or(lanes)) << code;
    first = lanes;
  }
  return *first;
}

void KernelTest::expectLanes(const std::string& code,
                             const std::function<uint32_t(uint32_t)>& expected) {
  Lanes lanes;
  for (uint32_t lane = 0; lane < lanes.size(); ++lane)
    lanes[lane] = expected(lane);
  EXPECT_EQ(lanesAfter(code), lanes) << code;
}

void KernelTest::expectValue(const std::string& code, uint32_t expected) {
  const Lanes lanes = lanesAfter(code);
  EXPECT_EQ(std::ranges::count(lanes, expected), 64)
      << fmt::format("{}\ngives {:#x}, not {:#x}", code, lanes[0], expected);
}

} // namespace ldsrace::sim
