// What the plugin does to device code, as -ldsrace-mode chooses it.
#pragma once

#include <cstdint>

namespace ldsrace::passes {

enum class Mode : uint8_t {
  Exact,
  Perturb,
  Fpsan,
  FpsanAlgebraic,
  FpsanSquare,
  FpsanSmallSquare,
  FpsanCyclic,
  FpsanRecord
};

Mode chosenMode();

} // namespace ldsrace::passes
