// In machine code an atomic load or store of LDS is the same instruction as a plain one. What is
// left of the difference is the code around it, which this reads.
#pragma once

#include "simulator/observers/code.h"

namespace ldsrace::observer {

/// What an instruction that reads LDS may be there for.
struct SyncRole {
  /// A branch depends on its value.
  bool steers = false;
  /// It is a loop that does nothing but read one address until the value changes, or the copy of
  /// that read in front of the loop. A compiler would not leave a plain read there.
  bool polls = false;
  /// A compare-and-swap or exchange of the same address can follow it.
  bool leadsToSwap = false;
};

/// For one thread at a time.
class SyncRoles {
public:
  explicit SyncRoles(Code& code) : code(code) {}

  SyncRole of(const Op& read, bool hasScope);

private:
  Code& code;
  std::unordered_map<const Op*, SyncRole> roles;
};

} // namespace ldsrace::observer
