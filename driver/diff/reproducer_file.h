// The directives of a kernel in the form of FuzzX's reproducers, such as `; RUN-INPUTS: 0*3, 0x10`.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace ldsrace::diff {

struct ReproducerFile {
  std::vector<uint32_t> inputs; ///< Empty if it has none.
  std::string processor = "gfx950";
  /// The IR can name a processor of its own, which overrides the command line.
  std::string ownProcessor;
  /// The names of the values of type `ptr addrspace(7)`. A code object does not mark those.
  std::set<std::string> bufferPointers;
  uint32_t repeats = 1;
};

/// For a kernel that comes with no inputs: the edge cases of integers and floats, then random
/// words.
std::vector<uint32_t> defaultInputs();

// Both throw std::invalid_argument, with a message that starts with `origin`.
ReproducerFile parseReproducer(const std::string& text, const std::string& origin,
                               bool wantsInputs);
std::vector<uint32_t> parseInputs(const std::string& text, const std::string& origin);

} // namespace ldsrace::diff
