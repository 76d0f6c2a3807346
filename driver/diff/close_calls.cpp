// Two decisions on the same ring elements are about the same exact numbers. If the real runs
// answered them differently, rounding did that. Likewise if real floats were equal and their
// elements are not.
#include "driver/diff/close_calls.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace ldsrace::diff {
namespace {

using fpsan::Decision;

/// A decision, seen so that it does not matter which operand came first.
struct Asked {
  Decision* decision;
  int side;

  [[nodiscard]] bool isRelation() const { return decision->kind <= Decision::Kind::Equality; }
  [[nodiscard]] std::pair<bool, int32_t> question() const {
    return {isRelation(), std::abs(decision->question)};
  }
  [[nodiscard]] uint32_t answer() const { return oriented(decision->answer); }

  /// Returns whether that changes it.
  [[nodiscard]] bool impose(uint32_t wanted) const {
    if (answer() == wanted)
      return false;
    decision->answer = oriented(wanted);
    return decision->isImposed = true;
  }

private:
  [[nodiscard]] uint32_t oriented(uint32_t relation) const {
    constexpr uint32_t unequal = fpsan::Less | fpsan::Greater;
    return decision->question < 0 && (relation & unequal) != 0 ? relation ^ unequal : relation;
  }
};

void settleQuestion(std::span<const Asked> all, int favoured, Settlement& settlement) {
  Both<std::map<uint32_t, uint64_t>> answers;
  for (const Asked& asked : all)
    ++answers[asked.side][asked.answer()];
  bool isUnanimous = answers[0].size() <= 1 && answers[1].size() <= 1;
  bool isShared = !answers[0].empty() && !answers[1].empty();
  settlement.isAmbiguous |= isShared && !isUnanimous && answers[0] != answers[1];

  for (const Asked& asked : all) {
    uint32_t wanted = isShared && isUnanimous ? answers[favoured].begin()->first : asked.answer();
    if (asked.decision->kind == Decision::Kind::Order && wanted == fpsan::Equal &&
        asked.decision->question != 0)
      wanted = favoured == 0 ? fpsan::Less : fpsan::Greater;
    settlement.changed += asked.impose(wanted) ? 1 : 0;
  }
}

} // namespace

Settlement settleCloseCalls(const Both<std::span<Decision>>& decisions, int favoured) {
  std::vector<Asked> all;
  for (int side : {0, 1})
    for (Decision& decision : decisions[side])
      if (decision.wasAsked)
        all.push_back({&decision, side});
  std::ranges::sort(all, {}, &Asked::question);

  Settlement settlement;
  for (auto first = all.begin(); first != all.end();) {
    auto end = std::find_if(first, all.end(), [&](const Asked& asked) {
      return asked.question() != first->question();
    });
    settleQuestion({first, end}, favoured, settlement);
    first = end;
  }
  return settlement;
}

} // namespace ldsrace::diff
