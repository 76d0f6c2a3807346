#pragma once

#include <cstdint>
#include <queue>

namespace ldsrace::waitcheck {

/// Hands out the lowest item first, once however often it was added. With items in layout order, a
/// loop settles before the code after it is visited.
template <typename Item = uint32_t>
class Worklist {
public:
  void add(Item item) { items.push(item); }
  [[nodiscard]] bool empty() const { return items.empty(); }

  Item take() {
    Item lowest = items.top();
    while (!items.empty() && items.top() == lowest)
      items.pop();
    return lowest;
  }

private:
  std::priority_queue<Item, std::vector<Item>, std::greater<>> items;
};

} // namespace ldsrace::waitcheck
