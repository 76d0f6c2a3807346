// The order in which the dataflow analyses visit blocks.
#pragma once

#include <llvm/ADT/BitVector.h>

#include <cstdint>
#include <queue>

namespace ldsrace::waitcheck {

/// Hands out the lowest item first, once however often it was added. With items in layout order, a
/// loop settles before the code after it is visited.
template <typename Item>
class Worklist {
public:
  void add(Item item) { items.push(item); }
  [[nodiscard]] bool empty() const { return items.empty(); }

  Item take() {
    Item first = items.top();
    while (!items.empty() && items.top() == first)
      items.pop();
    return first;
  }

private:
  std::priority_queue<Item, std::vector<Item>, std::greater<>> items;
};

/// The same for numbers of blocks, which is quicker. An analysis that runs against the edges gets
/// the highest first.
template <bool IsBackward>
class BlockWorklist {
public:
  void add(uint32_t id) {
    if (id >= isListed.size())
      isListed.resize(2 * id + 1);
    if (count == 0 || (IsBackward ? id > next : id < next))
      next = id;
    count += isListed[id] ? 0 : 1;
    isListed.set(id);
  }
  [[nodiscard]] bool empty() const { return count == 0; }

  uint32_t take() {
    uint32_t first = next;
    isListed.reset(first);
    if (--count != 0)
      next = IsBackward ? isListed.find_prev(first) : isListed.find_next(first);
    return first;
  }

private:
  llvm::BitVector isListed;
  uint32_t count = 0;
  uint32_t next = 0;
};

using ForwardWorklist = BlockWorklist<false>;
using BackwardWorklist = BlockWorklist<true>;

} // namespace ldsrace::waitcheck
