// The latest part of the path that a wave took.
#pragma once

#include "simulator/observer.h"

#include <vector>

namespace ldsrace::observer {

/// Steps are numbered from the start of the wave.
class Path {
public:
  Path() = default;
  Path(Path&&) = default;
  Path& operator=(Path&&) = default;

  [[nodiscard]] uint64_t begin() const { return forgotten; }
  [[nodiscard]] uint64_t end() const { return forgotten + size(); }
  [[nodiscard]] size_t size() const { return trail.next - storage.data(); }
  const sim::Step& operator[](uint64_t number) const { return storage[number - forgotten]; }
  [[nodiscard]] const sim::Step& back() const { return trail.next[-1]; }

  [[nodiscard]] bool hasRoom() const { return trail.next != std::to_address(storage.end()); }
  void makeRoom() {
    if (hasRoom())
      return;
    const size_t used = size();
    storage.resize(2 * used + 64);
    trail = {&storage[used], storage.data()};
  }
  /// There must be room. If `isOpen`, the simulator may add the next steps itself.
  void add(const sim::Step& step, bool isOpen) {
    *trail.next++ = step;
    trail.limit = isOpen ? std::to_address(storage.end()) : storage.data();
  }

  /// The last step stays, since the wave is still in it.
  void forgetPast() {
    if (size() < 2)
      return;
    forgotten = end() - 1;
    storage.front() = back();
    trail.next = storage.data() + 1;
  }
  void clear() {
    forgotten = 0;
    trail = {storage.data(), storage.data()};
  }

  sim::Trail trail;

private:
  std::vector<sim::Step> storage;
  uint64_t forgotten = 0;
};

} // namespace ldsrace::observer
