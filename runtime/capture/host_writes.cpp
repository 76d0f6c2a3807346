#include "runtime/capture/host_writes.h"

#include <cstring>

namespace ldsrace::capture {

void HostWrites::forget(uint64_t buffer) {
  if (before)
    before->erase(buffer);
}

char* HostWrites::bytesOf(Range range) {
  auto after = before->upper_bound(range.begin);
  if (after == before->begin())
    return nullptr;
  auto& [start, bytes] = *std::prev(after);
  return range.end - start <= bytes.size() ? &bytes[range.begin - start] : nullptr;
}

void HostWrites::followCopy(uint64_t to, Range from) {
  if (!before)
    return;
  char *target = bytesOf({to, to + from.size()}), *source = bytesOf(from);
  if (target != nullptr && source != nullptr)
    std::memmove(target, source, from.size());
}

void HostWrites::add(Range buffer) {
  if (before)
    (*before)[buffer.begin].assign(buffer.size(), 0);
}

} // namespace ldsrace::capture
