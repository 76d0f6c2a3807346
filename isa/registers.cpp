#include "isa/registers.h"

namespace ldsrace::isa {
namespace {

std::string numbered(const char* prefix, unsigned first, unsigned count) {
  if (count == 1)
    return prefix + std::to_string(first);
  return prefix + ("[" + std::to_string(first)) + ":" + std::to_string(first + count - 1) + "]";
}

} // namespace

std::string toString(RegisterRange range) {
  if (range.first >= reg::agpr0)
    return numbered("a", range.first - reg::agpr0, range.count);
  if (range.first >= reg::vgpr0)
    return numbered("v", range.first - reg::vgpr0, range.count);
  if (range.first < reg::sgprCount)
    return numbered("s", range.first, range.count);
  const char* half = range.count > 1 ? "" : range.first % 2 == 0 ? "_lo" : "_hi";
  switch (range.first & ~1U) {
  case reg::flatScratch:
    return std::string("flat_scratch") + half;
  case reg::xnackMask:
    return std::string("xnack_mask") + half;
  case reg::vcc:
    return std::string("vcc") + half;
  case reg::exec:
    return std::string("exec") + half;
  case reg::m0:
    return "m0";
  case reg::scc:
    return "scc";
  default:
    return numbered("ttmp", range.first - reg::ttmp0, range.count);
  }
}

} // namespace ldsrace::isa
