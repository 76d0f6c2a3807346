// On a GPU, HIP's runtime writes what kernels print to the standard output, which the driver has
// sent to a file.
#pragma once

#include <cstdint>
#include <string>

namespace ldsrace::capture {

/// Throws std::runtime_error if the program has redirected it to something that cannot be read.
uint64_t sizeOfOutput();
std::string outputSince(uint64_t size);

} // namespace ldsrace::capture
