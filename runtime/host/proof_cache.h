#pragma once

#include "runtime/host/launch.h"
#include "runtime/proof/prover.h"

#include <map>

namespace ldsrace::runtime {

/// One kernel's proofs, by all that they depend on.
class ProofCache {
public:
  proof::Proof proofOf(const proof::Program& program, const Launch& launch);

private:
  std::map<proof::LaunchShape, proof::Proof> proofs;
};

} // namespace ldsrace::runtime
