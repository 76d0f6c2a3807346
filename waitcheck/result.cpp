#include "waitcheck/result.h"

namespace ldsrace::waitcheck {

std::string describe(const Finding& finding) {
  std::string missing = finding.isCertain() ? "" : "could not decide: ";
  missing += "missing s_waitcnt";
  if (finding.wait.vm != isa::WaitCounts::maxVm)
    missing += " vmcnt(" + std::to_string(finding.wait.vm) + ")";
  if (finding.wait.lgkm != isa::WaitCounts::maxLgkm)
    missing += " lgkmcnt(" + std::to_string(finding.wait.lgkm) + ")";
  const char* doubt = finding.isCertain() ? "" : ", unless run-time values rule it out";
  switch (finding.kind) {
  case Finding::Kind::Use:
    return missing + " before use of " + toString(finding.registers);
  case Finding::Kind::Overwrite:
    return missing + " before def of " + toString(finding.registers);
  case Finding::Kind::Return:
    return missing + " before return, for " +
           (finding.registers.empty() ? "an access to LDS" : toString(finding.registers));
  case Finding::Kind::LdsInFlight:
    return missing + " before access to the bytes of a load to LDS" + doubt;
  case Finding::Kind::Barrier:
    return missing + " before s_barrier: past it, another wave touches the same LDS bytes" + doubt;
  case Finding::Kind::NeverRuns:
    break;
  }
  return "this code never runs: EXEC is always zero here";
}

const char* describe(Gap::Kind kind) {
  switch (kind) {
  case Gap::Kind::NotAnInstruction:
    return "execution reaches something that is not an instruction";
  case Gap::Kind::UnresolvedJump:
    return "unresolved indirect jump";
  case Gap::Kind::UnresolvedCall:
    return "unresolved call";
  case Gap::Kind::UnsupportedControl:
    return "unsupported control flow";
  case Gap::Kind::IndexedRegisters:
    break;
  }
  return "indexed registers may include the destination of an outstanding load";
}

} // namespace ldsrace::waitcheck
