// Scheduling, faults, limits and what an observer sees.
#include "test/unit/simulator/kernel_test.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <future>

namespace ldsrace::sim {
namespace {

using Running = KernelTest;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::chrono_literals;

/// Spins until word 0 has reached `value`.
std::string awaitWord(uint32_t value, const char* inLoop = "") {
  return fmt::format(
      "v_mov_b32 v3, 0 | spin: {} | global_load_dword v4, v3, s[4:5] sc1 | s_waitcnt 0 |"
      "v_cmp_gt_u32 vcc, {}, v4 | s_cbranch_vccnz spin |",
      inLoop, value);
}

const std::string countIn = "s_mov_b32 s20, 1 | s_atomic_add s20, s[4:5], 0 |";

TEST_F(Running, WorkgroupsThatFitTogetherCanWaitForEachOther) {
  options.threads = 1;
  // Sleeping, repeating a state and never repeating one are each noticed differently.
  for (const auto& [inLoop, workgroups] :
       {std::pair{"s_sleep 1", 512U}, {"", 64}, {"s_add_u32 s21, s21, 1", 4}}) {
    const uint32_t goal = data[0] + workgroups;
    EXPECT_FALSE(run(countIn + awaitWord(goal, inLoop), {.workgroups = workgroups}).fault);
    EXPECT_EQ(data[0], goal);
  }
}

TEST_F(Running, WaitingForAWorkgroupThatDoesNotFitIsADeadlock) {
  options.deadlockPatience = 200ms;
  const KernelShape onePerUnit{.workgroups = device::computeUnits + 1,
                               .ldsBytes = device::ldsBytes};
  EXPECT_THAT(
      faultOf(countIn + awaitWord(1000 + onePerUnit.workgroups), Fault::Kind::Deadlock, onePerUnit),
      HasSubstr("deadlock"));
  EXPECT_EQ(data[0], 1000 + device::computeUnits);
}

TEST_F(Running, ALongLoopIsNoDeadlock) {
  options.deadlockPatience = 0ms;
  const LaunchResult result = run("v_mov_b32 v2, 0 | again: v_add_u32 v2, 1, v2 |"
                                  "v_cmp_gt_u32 vcc, 1000000, v2 | s_cbranch_vccnz again");
  EXPECT_FALSE(result.fault);
  EXPECT_EQ(result.waveInstructions, 8 + 3'000'000U);
}

TEST_F(Running, DispatchesOfTwoThreadsOverlap) {
  auto meet = [this] { return run(countIn + awaitWord(1002)).fault.has_value(); };
  std::future<bool> other = std::async(std::launch::async, meet);
  EXPECT_FALSE(meet());
  EXPECT_FALSE(other.get());
}

TEST_F(Running, AtomicsOfManyThreadsLoseNothing) {
  options.threads = 4;
  constexpr uint32_t workgroups = 20'000;
  // The lanes lie in four pages, and the three scopes meet at word 0.
  ASSERT_FALSE(
      run(countIn + "v_lshlrev_b32 v3, 8, v0 | v_mov_b32 v4, 1 | global_atomic_add v3, v4, s[4:5] |"
                    "global_atomic_add v3, v4, s[4:5] sc1",
          {.workgroups = workgroups})
          .fault);
  for (uint32_t word = 0; word < dataWords; word += 64)
    EXPECT_EQ(data[word], 1000 + word + (word == 0 ? 3 : 2) * workgroups);
}

TEST_F(Running, TheSeedDecidesTheOrderOfWaves) {
  auto orderWith = [&](uint64_t seed) {
    options.seed = seed;
    data[0] = 0;
    run("s_mov_b32 s20, 1 | s_atomic_add s20, s[4:5], 0 glc | s_waitcnt 0 | v_mov_b32 v2, s20 |"
        "global_store_dword v1, v2, s[4:5] offset:4",
        {.threads = 1024});
    return std::vector(data.begin(), data.end());
  };
  EXPECT_EQ(orderWith(1), orderWith(1));
  EXPECT_NE(orderWith(1), orderWith(2));
}

TEST_F(Running, InLockstepAShortDelayOrdersWaves) {
  options.lockstep = true;
  ASSERT_FALSE(run("ds_write_b32 v1, v0 | s_nop 0 | v_xor_b32 v3, 512, v1 | ds_read_b32 v2, v3 | "
                   "s_waitcnt 0 |"
                   "global_store_dword v1, v2, s[4:5]",
                   {.threads = 256})
                   .fault);
  for (uint32_t thread = 0; thread < 256; ++thread)
    EXPECT_EQ(data[thread], thread ^ 128);
}

TEST_F(Running, WhatCannotRunStopsTheRunOnlyIfReached) {
  auto unknown = [&](const char* code) { return faultOf(code, Fault::Kind::UnknownInstruction); };
  EXPECT_THAT(unknown("s_rfe_b64 s[0:1]"),
              HasSubstr("unimplemented instruction s_rfe_b64 at .text+0x24 (test.s:12"));
  EXPECT_THAT(unknown("v_sad_u8 v2, v0, v0, v0 clamp"), HasSubstr("v_sad_u8 with clamp"));
  EXPECT_THAT(unknown(".long 0xffffffff"), HasSubstr("invalid instruction 0xffffffff"));
  EXPECT_THAT(unknown("s_branch 1000"), HasSubstr("left the code"));
  EXPECT_THAT(faultOf("s_trap 2", Fault::Kind::Trap, {.workgroups = 1000}), HasSubstr("s_trap 2"));
  EXPECT_FALSE(run("s_branch 1 | s_rfe_b64 s[0:1]").fault);
}

TEST_F(Running, ImpossibleLaunchesAreRefused) {
  EXPECT_THAT(faultOf("", Fault::Kind::InvalidLaunch, {.threads = 1025}), HasSubstr("block size"));
  EXPECT_THAT(faultOf("", Fault::Kind::InvalidLaunch, {.ldsBytes = device::ldsBytes + 1}),
              HasSubstr("more LDS"));
  EXPECT_THAT(llvm::toString(Module::load(memory, "text").takeError()), HasSubstr("ELF"));
}

TEST(Occupancy, IsLimitedByWavesRegistersAndLds) {
  EXPECT_EQ(workgroupsPerComputeUnit({.threads = 256, .vectorRegisters = 64}), 8U);
  EXPECT_EQ(workgroupsPerComputeUnit({.threads = 256, .vectorRegisters = 65}), 7U);
  EXPECT_EQ(workgroupsPerComputeUnit({.threads = 64, .ldsBytes = 64 * 1024}), 2U);
  EXPECT_EQ(workgroupsPerComputeUnit({.threads = 1024, .vectorRegisters = 129}), 0U);
}

class Recorder : public WorkgroupObserver {
public:
  explicit Recorder(std::vector<std::string>& events) : events(events) {}

  void accessLds(Site, const LdsAccess& access) override { note("lds", access); }
  void loadToLds(Site, const LdsAccess& access) override { note("to lds", access); }
  void accessMemory(Site, const MemoryAccess& access) override {
    events.push_back(
        fmt::format("memory {} {:#x} scope {}", kindOf(access.kind), access.lanes, access.scope));
  }
  void controlCache(Site) override { events.emplace_back("cache"); }
  void wait(Site, unsigned vmcnt, unsigned lgkmcnt) override {
    events.push_back(fmt::format("wait {} {}", vmcnt, lgkmcnt));
  }
  void arriveAtBarrier(Site site) override {
    events.push_back(fmt::format("arrive at {:#x}", site.address));
  }
  void openBarrier() override { events.emplace_back("open"); }
  void endWave(Site) override { events.emplace_back("end wave"); }
  void endWorkgroup() override { events.emplace_back("end"); }

private:
  static char kindOf(AccessKind kind) { return "RWA"[static_cast<int>(kind)]; }
  void note(const char* what, const LdsAccess& access) {
    for (uint32_t part = 0; part < access.offsetCount; ++part)
      events.push_back(fmt::format(
          "{} {} {:#x} {} at {} data {}", what, kindOf(access.kind), access.lanes,
          access.bytesPerLane, access.addresses[2] + access.offsets[part],
          access.kind == AccessKind::Write && access.data[part] ? access.data[part][2] : 0));
  }

  std::vector<std::string>& events;
};

TEST_F(Running, AnObserverSeesEachAccessWaitAndBarrier) {
  std::vector<std::string> events;
  const Observation observation{
      [&](const WorkgroupInfo&) { return std::make_unique<Recorder>(events); }, true};
  ASSERT_FALSE(run(R"(s_barrier | ds_write_b16 v1, v0 offset:2 | ds_read2_b64 v[4:7], v1 offset1:3
                      s_mov_b32 m0, 256 | global_load_lds_dwordx4 v1, s[4:5] | s_waitcnt vmcnt(17)
                      s_mov_b64 s[20:21], src_shared_base | v_mov_b32 v8, v1 | v_mov_b32 v9, s21
                      flat_atomic_add v[8:9], v0 sc1 | buffer_inv sc1
                      ds_write2_b32 v1, v0, v1 offset1:5)",
                   {.threads = 4, .observation = observation})
                   .fault);
  EXPECT_THAT(events, ElementsAre("wait 63 0", "arrive at 0x24", "open", "lds W 0xf 2 at 10 data 2",
                                  "lds R 0xf 8 at 8 data 0", "lds R 0xf 8 at 32 data 0",
                                  "memory R 0xf scope 0", "to lds W 0xf 16 at 288 data 0",
                                  "wait 17 15", "memory A 0xf scope 2", "lds A 0xf 4 at 8 data 0",
                                  "cache", "lds W 0xf 4 at 8 data 2", "lds W 0xf 4 at 28 data 8",
                                  "end wave", "end"));
}

TEST_F(Running, SpansBeginAtBarriersSelectsWaitsAndUsesOfANewExec) {
  struct Spans : WorkgroupObserver {
    explicit Spans(std::vector<std::string>& spans) : spans(spans) {}
    void beginSpan(uint32_t, const CodeSpan& span, uint64_t exec, Choice choice) override {
      spans.push_back(fmt::format("{} bytes {:#x} {}", span.end - span.begin, exec, choice[0]));
    }
    std::vector<std::string>& spans;
  };
  std::vector<std::string> spans;
  const Observation observation{
      [&](const WorkgroupInfo&) { return std::make_unique<Spans>(spans); }};
  ASSERT_FALSE(run(R"(s_barrier | s_mov_b64 exec, 3 | v_mov_b32 v2, 0 | s_mov_b64 exec, 7
                      s_mov_b64 s[20:21], 5 | v_mov_b32 v2, 0
                      v_cndmask_b32 v2, v0, v1, s[20:21] | s_waitcnt lgkmcnt(0)
                      s_waitcnt vmcnt(3))",
                   {.threads = 4, .observation = observation})
                   .fault);
  EXPECT_THAT(std::vector(spans.end() - 4, spans.end()),
              ElementsAre("16 bytes 0x3 0", "4 bytes 0x7 0", "12 bytes 0x7 5", "8 bytes 0x7 0"));
}

TEST_F(Running, SpansThatOnlyComputeGoOnTheTrailWhileItHasRoom) {
  struct Trailed : WorkgroupObserver {
    Trailed(std::span<Step> room, std::vector<uint64_t>& called)
        : trail{room.data(), std::to_address(room.end())}, called(called) {}
    Trail* trailOf(uint32_t) override { return &trail; }
    void beginSpan(uint32_t, const CodeSpan&, uint64_t, Choice choice) override {
      called.push_back(choice[0]);
    }
    Trail trail;
    std::vector<uint64_t>& called;
  };
  std::array<Step, 2> room;
  std::vector<uint64_t> called;
  // Each select begins a span, and its mask numbers it.
  std::string code;
  int number = 0;
  for (const char* rest : {"v_mov_b32 v3, 0", "ds_read_b32 v3, v1", "s_waitcnt lgkmcnt(0)",
                           "s_barrier", "s_nop 0", "s_nop 0", "s_nop 0"})
    code += fmt::format("s_mov_b64 vcc, {} | v_cndmask_b32 v2, v0, v1, vcc | {} |", ++number, rest);
  ASSERT_FALSE(run(code, {.observation = {[&](const WorkgroupInfo&) {
                            return std::make_unique<Trailed>(room, called);
                          }}})
                   .fault);
  // The second is what follows the barrier.
  EXPECT_EQ(room[0].choice[0], 1U);
  EXPECT_EQ(room[1].choice[0], 0U);
  EXPECT_THAT(called, ElementsAre(0, 2, 3, 4, 5, 6, 7));
}

TEST_F(Running, AnObserverCanFollowEveryInstruction) {
  struct Counter : WorkgroupObserver {
    explicit Counter(uint64_t& count) : count(count) {}
    void beginInstruction(Site) override { ++count; }
    uint64_t& count;
  };
  uint64_t count = 0;
  const Observation observation{
      [&](const WorkgroupInfo&) { return std::make_unique<Counter>(count); }, true};
  EXPECT_EQ(run("s_nop 0", {.threads = 128, .observation = observation}).waveInstructions, 16U);
  EXPECT_EQ(count, 16U);
}

} // namespace
} // namespace ldsrace::sim
