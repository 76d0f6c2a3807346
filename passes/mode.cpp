#include "passes/mode.h"

#include <llvm/Support/CommandLine.h>

using namespace llvm;

namespace ldsrace::passes {

static cl::opt<Mode> mode(
    "ldsrace-mode", cl::desc("What ldsrace does to device code"), cl::init(Mode::Exact),
    cl::values(clEnumValN(Mode::Exact, "exact", "Check every LDS access against a shadow"),
               clEnumValN(Mode::Perturb, "perturb", "Delay, and read LDS again"),
               clEnumValN(Mode::Fpsan, "fpsan", "Compute floats in a scrambled ring"),
               clEnumValN(Mode::FpsanAlgebraic, "fpsan-algebraic", "Compute floats modulo a prime"),
               clEnumValN(Mode::FpsanSquare, "fpsan-square",
                          "Compute floats modulo the square of a prime"),
               clEnumValN(Mode::FpsanSmallSquare, "fpsan-small-square",
                          "Compute floats modulo a square that 16 bits hold"),
               clEnumValN(Mode::FpsanCyclic, "fpsan-cyclic",
                          "Compute floats modulo a product of two primes"),
               clEnumValN(Mode::FpsanRecord, "fpsan-record",
                          "Keep floats real, and record how they compare")));

Mode chosenMode() { return mode; }

} // namespace ldsrace::passes
