#pragma once

#include <cstdint>
#include <set>

namespace ldsrace::waitcheck {

/// Hands out the lowest item first. With items in layout order, a loop settles before the code
/// after it is visited.
template <typename Item = uint32_t>
class Worklist {
public:
  void add(Item item) { items.insert(item); }
  [[nodiscard]] bool empty() const { return items.empty(); }
  Item take() { return items.extract(items.begin()).value(); }

private:
  std::set<Item> items;
};

} // namespace ldsrace::waitcheck
