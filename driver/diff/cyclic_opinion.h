// Compares the programs in the cyclic ring (runtime/fpsan/cyclic.h), and finds its blind spots.
#pragma once

#include "driver/diff/ring_runs.h"

namespace ldsrace::diff {

/// Overlooks the elements that differ only where a sum of exponentials happens to have no inverse.
Comparison compareInCyclicRing(RingRuns& rings,
                               fpsan::Trace::Operands operands = fpsan::Trace::Operands::Own);

/// Whether an operand of exp, sin or cos depends on the result of another.
bool nestsExponentials(RingRuns& rings);
/// Whether one depends on a 16-bit result, which holds too little of the ring.
bool narrowsOperandsOfExp(RingRuns& rings);

} // namespace ldsrace::diff
