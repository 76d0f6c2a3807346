#include "waitcheck/overruns.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

namespace ldsrace::waitcheck {
namespace {

constexpr auto everyWave = static_cast<WaveSet>(~0U);

/// By block: the waves that get there from `seeds`, along `edges`, and are `allowed` all the way.
std::vector<WaveSet> spread(std::vector<WaveSet> seeds, llvm::ArrayRef<WaveSet> allowed,
                            llvm::function_ref<llvm::ArrayRef<BlockId>(BlockId)> edges) {
  std::vector<WaveSet> reached(seeds.size());
  auto stack = llvm::to_vector(llvm::seq<BlockId>(seeds.size()));
  while (!stack.empty()) {
    BlockId id = stack.pop_back_val();
    WaveSet fresh = seeds[id] & allowed[id] & ~reached[id];
    if (fresh == 0)
      continue;
    reached[id] |= fresh;
    for (BlockId next : edges(id)) {
      seeds[next] |= fresh;
      stack.push_back(next);
    }
  }
  return reached;
}

/// By block of the plain graph: whether waves may skip it, or not, by data of their own. That is so
/// from such a branch up to where its ways join in the layout, and in every callee.
std::vector<bool> findSkippable(const Graph& unrolled, const Graph& plain, Origins& origins) {
  std::vector<bool> isSkippable(plain.blocks.size());
  std::vector<bool> parts(plain.blocks.size());
  for (const Block& block : unrolled.blocks)
    if (block.successors.size() > 1 && !block.wavesTaking && origins.variesByWave(block.original))
      parts[block.original] = true;
  BlockId first = 0;
  BlockId join = 0;
  for (auto [id, block] : llvm::enumerate(plain.blocks)) {
    bool isWithin = id < join;
    isSkippable[id] = isWithin || block.function != 0;
    if (block.function != 0 || (!isWithin && !parts[id]))
      continue;
    first = isWithin ? first : id;
    if (block.successors.empty())
      join = plain.blocks.size();
    for (BlockId successor : block.successors) {
      if (successor <= first)
        return std::vector(plain.blocks.size(), true);
      join = std::max(join, successor);
    }
  }
  return isSkippable;
}

} // namespace

void dropOverrunningWaves(Graph& unrolled, const Graph& plain, Origins& origins,
                          Footprints& footprints, uint32_t staticLdsBytes) {
  size_t count = unrolled.blocks.size();
  const std::vector<bool> isSkippable = findSkippable(unrolled, plain, origins);
  std::vector<WaveSet> present(count);
  std::vector<WaveSet> inBounds(count);
  std::vector<WaveSet> entries(count);
  std::vector<WaveSet> ends(count);
  for (auto [id, block] : llvm::enumerate(unrolled.blocks)) {
    present[id] = inBounds[id] = block.waves;
    auto accesses = llvm::make_filter_range(
        block.steps, [](const Step& step) { return step.has(isa::TouchesLds); });
    for (auto [step, footprint] : llvm::zip(accesses, block.footprints))
      if (WaveSet waves = footprints.wavesThatOverrun(footprint, staticLdsBytes);
          waves != 0 && !isSkippable[block.original] && !origins.choosesAddress(step.address))
        inBounds[id] &= ~waves;
    ends[id] = block.successors.empty() ? everyWave : 0;
  }
  if (inBounds == present)
    return;
  for (const Function& function : unrolled.functions)
    for (BlockId entry : function.entries)
      entries[entry] = everyWave;

  const auto predecessors = unrolled.findPredecessors();
  auto back = [&](BlockId id) { return llvm::ArrayRef(predecessors[id]); };
  auto onward = [&](BlockId id) { return llvm::ArrayRef(unrolled.blocks[id].successors); };
  // A wave that stays in a loop for ever needs no way out.
  for (auto [own, ending] : llvm::zip(ends, spread(ends, present, back)))
    own |= ~ending;
  for (auto [block, before, after] : llvm::zip(unrolled.blocks, spread(entries, inBounds, onward),
                                               spread(ends, inBounds, back))) {
    llvm::MutableArrayRef<FootprintId> narrowed = block.footprints.copy(unrolled.storage);
    for (FootprintId& footprint : narrowed)
      footprint = footprint == 0 ? 0 : footprints.partOf(footprint, before & after);
    block.footprints = narrowed;
  }
}

} // namespace ldsrace::waitcheck
