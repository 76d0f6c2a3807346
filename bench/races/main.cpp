// races_bench: launches one benchmark kernel from a code object, prints each launch's time between
// events, and checks the output. It exits with 0 if that is right, 1 if not, and 2 on an error.

#include "bench/races/workloads.h"

#include <cstdio>
#include <stdexcept>

namespace ldsrace::bench {
namespace {

template <typename Value>
Value choose(const std::map<std::string, Value>& choices, const std::string& name) {
  if (auto found = choices.find(name); found != choices.end())
    return found->second;
  std::string message = "'" + name + "' is not one of:";
  for (const auto& choice : choices)
    message += " " + choice.first;
  throw std::invalid_argument(message);
}

bool run(const std::vector<std::string>& words) {
  if (words.size() < 3 || words.size() > 5)
    throw std::invalid_argument("expected NAME CODE_OBJECT small|medium|large [LAUNCHES [KERNEL]]");
  Workload workload = choose(workloads(), words[0]);
  auto size = choose<Size>(
      {{"small", Size::Small}, {"medium", Size::Medium}, {"large", Size::Large}}, words[2]);
  long launches = words.size() > 3 ? std::strtol(words[3].c_str(), nullptr, 10) : 1;
  if (launches < 1)
    throw std::invalid_argument("'" + words[3] + "' is not a number of launches");
  Harness harness(words[1], words.size() > 4 ? words[4] : words[0], launches);
  return workload(harness, size);
}

} // namespace
} // namespace ldsrace::bench

int main(int argc, char** argv) {
  try {
    bool isRight = ldsrace::bench::run({argv + 1, argv + argc});
    std::puts(isRight ? "output: right" : "output: WRONG");
    return isRight ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "races_bench: %s\n", error.what());
    return 2;
  }
}
