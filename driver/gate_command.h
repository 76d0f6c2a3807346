// What `ldsrace gate` and `ldsrace dashboard` share.
#pragma once

#include "driver/command.h"
#include "driver/sweep/gate/judge.h"

namespace ldsrace::driver {

void defineGateOptions(CLI::App& command, sweep::GateOptions& options, std::string& sourceRoot);

/// Makes an action of `run`, with AORTA's status for bad usage and a bad baseline file.
Action gateAction(std::function<ExitStatus()> run);

} // namespace ldsrace::driver
