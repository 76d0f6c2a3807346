// Runs seeded random scalar programs on numbers, and follows each run through the graph that
// splitByPhase makes of the program. LDSRACE_TEST_SEEDS sets how many.
#include "test/unit/waitcheck/listing.h"
#include "waitcheck/evaluate.h"
#include "waitcheck/graph_builder.h"
#include "waitcheck/phases.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

namespace ldsrace::waitcheck {
namespace {

constexpr unsigned registerCount = 4;

class CountingProgram final : public Listing {
public:
  explicit CountingProgram(unsigned seed) : random(seed) {
    constexpr int pieces = 14;
    constexpr int pieceLength = 4;
    for (int piece = 0; piece < pieces; ++piece) {
      size_t end = size() + pieceLength;
      if (below(8) == 0)
        addRemainder();
      while (size() + 2 < end)
        addArithmetic();
      if (size() == end)
        continue;
      addTest();
      int target = std::clamp(piece + below(7) - 2, 0, pieces) * pieceLength;
      add(fmt::format("s_cbranch_scc{} {}", below(2), target - static_cast<int>(end)));
    }
    add("s_endpgm");
  }

private:
  int below(int limit) { return static_cast<int>(random() % limit); }
  int anyRegister() { return below(registerCount); }

  void addRemainder() {
    int dividend = anyRegister();
    add(fmt::format("s_mul_hi_u32 s8, s{}, 0xaaaaaaab", dividend));
    add("s_lshr_b32 s8, s8, 1");
    add("s_mul_i32 s8, s8, 3");
    add(fmt::format("s_sub_u32 s{}, s{}, s8", 2 + below(2), dividend));
  }

  /// s0 is mostly a counter, and s1 is never written.
  void addArithmetic() {
    constexpr std::array operations{"add_i32", "sub_u32",  "and_b32",
                                    "and_b32", "lshr_b32", "ashr_i32"};
    int kind = below(10);
    if (kind < 3)
      add(fmt::format("s_add_u32 s0, s0, {}", 1 + below(2)));
    else if (kind == 3)
      add(fmt::format("s_mov_b32 s{}, {}", below(2) * 2, below(2) == 0 ? "s1" : "0"));
    else if (kind < 7)
      add("s_nop 0");
    else
      add(fmt::format("s_{} s{}, s{}, {}", operations[below(operations.size())], 2 + below(2),
                      anyRegister(), below(4)));
  }

  void addTest() {
    constexpr std::array relations{"eq", "lg", "lt", "le", "gt", "ge"};
    if (int kind = below(12); kind == 0)
      add(fmt::format("s_bitcmp{}_b32 s{}, {}", below(2), anyRegister(), below(3)));
    else if (kind == 1)
      addArithmetic();
    else
      add(fmt::format("s_cmp_{}_{}32 s{}, {}", relations[below(relations.size())], "iu"[below(2)],
                      anyRegister(), below(2) == 0 ? "s1" : std::to_string(below(5) - 1)));
  }

  std::mt19937 random;
};

struct Numbers {
  static uint32_t unknown() { return 0; }
  static uint32_t sharedAperture() { return 0; }
  static uint32_t constant(uint32_t value) { return value; }
  [[nodiscard]] uint32_t read(unsigned number) const { return registers[number]; }
  void write(unsigned number, uint32_t value) { registers[number] = value; }
  static uint32_t apply(isa::Operator op, uint32_t a, uint32_t b) { return isa::apply(op, a, b); }
  static uint32_t select(uint32_t condition, uint32_t a, uint32_t b) {
    return condition != 0 ? a : b;
  }

  std::array<uint32_t, isa::reg::scalarCount> registers{};
};

/// Whether the split graph has the run's path, and its fields the run's values.
bool hasRun(const Graph& plain, const Graph& split, Numbers numbers) {
  BlockId id = split.functions[0].entries[0];
  for (int turn = 0; turn < 200 && !split.blocks[id].successors.empty(); ++turn) {
    const Block& copy = split.blocks[id];
    const Block& original = plain.blocks[copy.original];
    for (auto [step, substitute] : llvm::zip(original.steps, copy.steps)) {
      Numbers claimed = numbers;
      evaluate(numbers, *step.instruction);
      evaluate(claimed, *substitute.instruction);
      unsigned result = step.instruction->destination.first;
      if (claimed.read(result) != numbers.read(result))
        return false;
    }
    bool fallsThrough = original.isConditional() &&
                        (numbers.read(isa::reg::scc) != 0) !=
                            (original.steps.back().instruction->condition == isa::Condition::Scc1);
    // Where both ways lead to one block, they may still lead to two copies.
    bool hasBoth = copy.successors.size() == 2;
    id = copy.successors[hasBoth && fallsThrough ? 1 : 0];
    if (split.blocks[id].original != original.successors[fallsThrough ? 1 : 0])
      return false;
  }
  return true;
}

TEST(Phases, EveryRunIsStillAPath) {
  unsigned splitCount = 0;
  for (unsigned seed = 0; seed < seedCount(); ++seed) {
    CountingProgram program(seed);
    Result result;
    Graph plain = buildGraph(program, {.entries = {0}}, result);
    PhaseRequest request{.wantsFields = seed % 3 == 0};
    for (const Block& block : plain.blocks)
      request.branches.push_back(block.testsScc() ? BranchUse::ToDecide : BranchUse::None);
    std::optional<Graph> split = splitByPhase(plain, request).graph;
    splitCount += split ? 1 : 0;
    std::mt19937 random(seed);
    for (int run = 0; split && run < 200; ++run) {
      // Around zero, and around the place where signed numbers wrap.
      Numbers numbers;
      for (unsigned number = 0; number < registerCount; ++number)
        numbers.write(number,
                      random() % (run % 2 == 0 ? 8 : 30) - 4 + (run % 4 < 2 ? 0 : random() << 31));
      ASSERT_TRUE(hasRun(plain, *split, numbers)) << "seed " << seed << ", run " << run << "\n"
                                                  << program.text();
    }
  }
  EXPECT_GT(splitCount, seedCount() / 2);
}

} // namespace
} // namespace ldsrace::waitcheck
