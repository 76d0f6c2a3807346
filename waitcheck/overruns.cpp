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

} // namespace

void dropOverrunningWaves(Graph& unrolled, Footprints& footprints, uint32_t staticLdsBytes) {
  size_t count = unrolled.blocks.size();
  std::vector<WaveSet> present(count);
  std::vector<WaveSet> inBounds(count);
  std::vector<WaveSet> entries(count);
  std::vector<WaveSet> ends(count);
  for (auto [id, block] : llvm::enumerate(unrolled.blocks)) {
    present[id] = inBounds[id] = block.waves;
    for (FootprintId footprint : block.footprints)
      inBounds[id] &= ~footprints.wavesThatOverrun(footprint, staticLdsBytes);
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
