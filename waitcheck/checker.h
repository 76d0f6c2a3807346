// Finds missing waits in one routine after another. docs/waitcheck.md describes the method.
#pragma once

#include "waitcheck/code.h"
#include "waitcheck/result.h"

#include <map>
#include <memory>

namespace ldsrace::waitcheck {

struct Options {
  /// Keep register hazards that lie only on paths which the values of registers rule out.
  bool keepsInfeasiblePaths = false;
};

/// For one thread at a time. It keeps what it has worked out about addresses between routines.
class Checker {
public:
  explicit Checker(Options options = {});
  ~Checker();

  Result check(Code& code, const Routine& routine);

private:
  struct Workspace;
  class Refinement;

  Workspace& workspaceFor(unsigned threadCount);

  Options options;
  std::map<unsigned, std::unique_ptr<Workspace>> workspaces;
};

} // namespace ldsrace::waitcheck
