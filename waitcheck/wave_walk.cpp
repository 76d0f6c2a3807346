// Two waves that are in one block, and agree in the registers that branches depend on, stay
// together up to a fork that parts them. So the walk starts at those forks, and ends where that
// holds again. Each wave takes every way that its number and the other's tests do not rule out.
#include "waitcheck/wave_walk.h"

#include "waitcheck/wave_pair.h"

#include <llvm/ADT/STLExtras.h>

#include <map>
#include <unordered_set>

namespace ldsrace::waitcheck {
namespace {

constexpr int64_t movesAlwaysAllowed = 1 << 14;
constexpr int64_t movesForEachBlock = 32;
constexpr int64_t mostMoves = 1 << 17;

struct Side {
  BlockId block = 0;
  WaveSet waves = 0;      ///< Which wave it may be.
  bool isWaiting = false; ///< At the block's barrier. Otherwise it is at the block's start.

  bool operator==(const Side&) const = default;
};

struct Position {
  std::array<Side, 2> sides;
  BlockId parting = 0;
  WavePair values;

  bool operator==(const Position&) const = default;
};

struct PositionHash {
  size_t operator()(const Position& each) const {
    return llvm::hash_combine(each.sides[0].block, each.sides[1].block, each.sides[0].waves,
                              each.sides[1].waves, each.parting, each.values.hash());
  }
};

using Positions = std::unordered_set<Position, PositionHash>;

class WaveWalker {
public:
  WaveWalker(const Graph& graph, const Graph& plain, llvm::ArrayRef<ControlBlock> control,
             Origins& origins)
      : graph(graph), plain(plain), control(control), origins(origins),
        movesLeft(std::min<int64_t>(movesAlwaysAllowed + movesForEachBlock * control.size(),
                                    mostMoves)) {}

  WaveWalk run() && {
    auto hasChoice = [](Callees callees) { return callees.size() > 1; };
    for (BlockId id = 0; id < control.size() && !result.lostAfter; ++id)
      if (control[id].callsBarrier && llvm::any_of(graph.blocks[id].calls, hasChoice))
        result.lostAfter = id;
      else if (control[id].fork == Fork::Parts || control[id].fork == Fork::MayPart)
        part(id);
    for (size_t number = 0; number < waiting.size() && !result.lostAfter; ++number)
      passBarriers(*waiting[number]);
    return std::move(result);
  }

private:
  void part(BlockId id) {
    const Block& block = graph.blocks[id];
    Position start{
        .parting = firstCopies.try_emplace({block.original, control[id].fork}, id).first->second};
    RegisterSet live;
    for (BlockId successor : block.successors)
      live |= control[successor].live;
    nameValues(block.original, live, start.values);
    start.sides.fill({id, block.waves});
    for (unsigned first = 0; first < block.successors.size(); ++first)
      for (unsigned second = first + 1; second < block.successors.size(); ++second)
        if (Position each = start; follow(each, 0, first) && follow(each, 1, second))
          stack.push_back(std::move(each));
    finishInterval();
  }

  /// Up to here the two waves have the same values, and so may several registers.
  void nameValues(BlockId original, const RegisterSet& live, WavePair& values) {
    std::map<Origins::Definition, WavePair::Value> named;
    live.forEach([&](unsigned number) {
      auto [entry, isNew] = sources.try_emplace({original, number});
      if (isNew && number < isa::reg::sgprCount)
        entry->second = origins.soleSourceOf(original, number);
      WavePair::Value value = values.freshValue();
      if (entry->second) {
        auto [made, instruction] = *entry->second;
        if (instruction && isScalarMove(*instruction) &&
            instruction->sources[0].kind == isa::Operand::Kind::Constant)
          value = {instruction->sources[0].constant, true};
        value = named.try_emplace(made, value).first->second;
      }
      for (unsigned wave : {0, 1})
        values.write(wave, number, value);
    });
  }

  void passBarriers(Position position) {
    Meeting meeting{{position.sides[0].block, position.sides[1].block}, position.parting};
    position.values.passBarrier();
    if (follow(position, 0, 0) && follow(position, 1, 0))
      stack.push_back(std::move(position));
    meeting.onward = finishInterval();
    if (meeting.blocks[0] != meeting.blocks[1])
      result.meetings.push_back(std::move(meeting));
  }

  /// Takes a wave from the end of its block to a successor. Returns whether it can go there.
  bool follow(Position& position, unsigned wave, unsigned index) const {
    Side& side = position.sides[wave];
    const Block& block = graph.blocks[side.block];
    if (control[side.block].fork == Fork::Parts)
      side.waves &= index == 0 ? *block.wavesTaking : ~*block.wavesTaking;
    side.block = control[block.successors[index]].next;
    side.waves &= graph.blocks[side.block].waves;
    side.isWaiting = false;
    position.values.keepOnly(wave, control[side.block].live);
    return side.waves != 0 &&
           !std::has_single_bit<WaveSet>(position.sides[0].waves | position.sides[1].waves);
  }

  [[nodiscard]] bool hasStopped(const Side& side) const {
    return side.isWaiting || control[side.block].isLast;
  }

  /// Only there can ways multiply, and every loop has one.
  [[nodiscard]] bool isAtFork(const Position& position) const {
    return control[position.sides[nextToMove(position)].block].fork != Fork::None;
  }

  /// The one that is behind, so that they meet in the first block that they share.
  [[nodiscard]] unsigned nextToMove(const Position& position) const {
    auto [first, second] = position.sides;
    return hasStopped(first) || (!hasStopped(second) && second.block < first.block) ? 1 : 0;
  }

  /// Goes on from the positions on the stack, up to the next barriers. Returns where the waves
  /// stop.
  std::array<llvm::SmallVector<BlockId, 2>, 2> finishInterval() {
    std::array<llvm::SmallVector<BlockId, 2>, 2> stops;
    Positions seen;
    while (!stack.empty() && !result.lostAfter) {
      Position position = std::move(stack.back());
      stack.pop_back();
      position.values.tidy();
      auto [first, second] = position.sides;
      bool areAsOne = first.block == second.block && first.isWaiting == second.isWaiting &&
                      position.values.wavesAgree();
      if (areAsOne || (hasStopped(first) && hasStopped(second))) {
        for (auto [own, side] : llvm::zip(stops, position.sides))
          if (!llvm::is_contained(own, side.block))
            own.push_back(side.block);
        if (!areAsOne)
          stop(std::move(position));
      } else if (!isAtFork(position) || seen.insert(position).second) {
        move(std::move(position));
      }
    }
    return stops;
  }

  void stop(Position position) {
    auto [first, second] = position.sides;
    if (first.isWaiting && second.isWaiting) {
      if (auto [entry, isNew] = met.insert(std::move(position)); isNew)
        waiting.push_back(&*entry);
    } else if (first.isWaiting || second.isWaiting) {
      result.unevenPartings.insert(position.parting);
      // A wave that returns may come to any barrier of a caller.
      if (graph.blocks[first.block].function != 0)
        result.lostAfter = position.parting;
    }
  }

  void move(Position position) {
    unsigned wave = nextToMove(position);
    Side& side = position.sides[wave];
    const ControlBlock& own = control[side.block];
    const Block& block = graph.blocks[side.block];
    if (own.callsBarrier || --movesLeft < 0) {
      result.lostAfter = position.parting;
      return;
    }
    llvm::ArrayRef<Step> steps = plain.blocks[block.original].steps;
    for (uint32_t index : own.steps)
      if (block.turns == 1)
        position.values.execute(wave, steps[index], origins.inputsOf({block.original, index}));
      else
        position.values.forgetWrites(wave, *steps[index].instruction);
    if (block.endsInBarrier()) {
      side.isWaiting = true;
      position.values.keepOnly(wave, control[block.successors.front()].live);
      return stack.push_back(std::move(position));
    }
    for (unsigned index = 0; index < (own.fork == Fork::None ? 1 : block.successors.size());
         ++index) {
      Position onward = position;
      if ((own.fork != Fork::Together ||
           onward.values.assumeWay(wave, steps.back(),
                                   origins.inputsOf({block.original, steps.size() - 1}), index)) &&
          follow(onward, wave, index))
        stack.push_back(std::move(onward));
    }
  }

  const Graph& graph;
  const Graph& plain;
  llvm::ArrayRef<ControlBlock> control;
  Origins& origins;
  int64_t movesLeft;
  std::map<std::pair<BlockId, Fork>, BlockId> firstCopies;
  llvm::DenseMap<std::pair<BlockId, unsigned>, decltype(origins.soleSourceOf(0, 0))> sources;
  std::vector<Position> stack;
  Positions met;
  std::vector<const Position*> waiting; ///< Those of `met`, in the order found.
  WaveWalk result;
};

} // namespace

WaveWalk walkWaves(const Graph& graph, const Graph& plain, llvm::ArrayRef<ControlBlock> control,
                   Origins& origins) {
  return WaveWalker(graph, plain, control, origins).run();
}

} // namespace ldsrace::waitcheck
