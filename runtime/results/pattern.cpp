#include "runtime/results/pattern.h"

#include "report/race_run.h"

#include <fnmatch.h>

namespace ldsrace::runtime {

bool matchesPattern(std::string_view pattern, const std::string& text) {
  bool fromStart = pattern.starts_with('^');
  pattern.remove_prefix(fromStart ? 1 : 0);
  bool toEnd = pattern.ends_with('$');
  pattern.remove_suffix(toEnd ? 1 : 0);

  std::string glob = fromStart ? "" : "*";
  for (char c : pattern) {
    if (c != '*')
      glob += '\\';
    glob += c;
  }
  if (!toEnd)
    glob += '*';
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

bool matchesKernel(std::string_view pattern, const std::string& symbol) {
  std::string name = report::demangle(symbol);
  return matchesPattern(pattern, symbol) || matchesPattern(pattern, name) ||
         matchesPattern(pattern, name.substr(0, name.rfind('(')));
}

} // namespace ldsrace::runtime
