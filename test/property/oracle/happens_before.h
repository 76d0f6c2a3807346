// The definition of a race, applied to one workgroup of uninstrumented machine code as it runs.
// It is written to be plainly right, and shares nothing with runtime/ or passes/.

#pragma once

#include "simulator/observer.h"

#include <set>
#include <string>

namespace ldsrace::oracle {

// What the machine code does not say about an instruction.
struct Origin {
  std::string line; // file:line
  bool isAtomic = false;
  bool acquires = false;
  bool releases = false;
  bool isFence = false;
  bool isFlat = false;
};

// The result stays where it is.
using OriginLookup = std::function<const Origin&(uint32_t address)>;

// Adds "race LINE LINE", "lanes LINE LINE" and "bounds LINE LINE" to `findings`.
std::unique_ptr<sim::WorkgroupObserver> judgeWorkgroup(uint32_t ldsBytes, OriginLookup originAt,
                                                       std::set<std::string>& findings);

} // namespace ldsrace::oracle
