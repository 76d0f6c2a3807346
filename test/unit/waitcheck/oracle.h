// Finds register hazards the slow way: from each load, walk every path and count.
#pragma once

#include "waitcheck/code.h"

#include <map>
#include <set>

namespace ldsrace::waitcheck {

/// By consumer and by whether the counter is vmcnt: the count that a wait there needs.
using RequiredWaits = std::map<std::pair<uint64_t, bool>, unsigned>;

struct OracleSettings {
  /// Give s0, s1 and SCC every value in 0 to 3, execute them, and take only the branches that they
  /// allow. Otherwise every branch goes both ways.
  bool runsScalarCode = false;
  /// Go on past the first consumer of a load.
  bool findsLaterConsumers = false;
};

struct OracleResult {
  RequiredWaits required;
  /// Every wait that is reached, with the loads that may be outstanding there.
  std::map<uint64_t, std::set<uint64_t>> loadsAtWait;
};

/// Follows s_call_b64 to a depth of four. Any other call is taken to drain the counters.
OracleResult walkAllPaths(Code& code, uint64_t entry, OracleSettings settings = {});

/// Follows only the given loads, none of which may be in a callee or under VSKIP.
RequiredWaits walkFromLoads(Code& code, const std::set<uint64_t>& loads);

} // namespace ldsrace::waitcheck
