// All of libamdhip64.so.6 and libamdhip64.so.7. Each function jumps to its namesake in the core
// library, which is loaded on the first call. So both sonames share one simulator, and a process
// that has them preloaded but never calls HIP pays for neither the simulator nor the C++ library.
#include "simulator/hip/function_table.h"

#include <dlfcn.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// Stands for every signature: a tail call passes on these registers and leaves the stack alone.
#define ANY_PARAMETERS                                                                             \
  uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, double x

namespace {

using AnyFunction = uintptr_t (*)(ANY_PARAMETERS);

/// The core lies beside this library, which may have been loaded through a link, or by a relative
/// path from a directory that the program has since left.
void* openCore() {
  Dl_info library;
  void* self = nullptr;
  dladdr1(reinterpret_cast<void*>(&openCore), &library, &self, RTLD_DL_LINKMAP);
  char origin[PATH_MAX] = "";
  dlinfo(self, RTLD_DI_ORIGIN, origin);
  char path[2 * PATH_MAX];
  std::snprintf(path, sizeof path, "%s/%s", origin, basename(library.dli_fname));
  if (realpath(path, origin))
    *basename(origin) = '\0';
  std::snprintf(path, sizeof path, "%s/%s", origin, LDSRACE_HIP_CORE);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

AnyFunction findInCore(const char* name) {
  void* core = openCore();
  void* find = core ? dlsym(core, "ldsraceHipFindFunction") : nullptr;
  if (!find) {
    std::fprintf(stderr, "ldsrace: error: cannot load the simulator: %s\n", dlerror());
    std::_Exit(3);
  }
  return reinterpret_cast<AnyFunction>(
      reinterpret_cast<decltype(&ldsraceHipFindFunction)>(find)(name));
}

[[gnu::noinline]] AnyFunction target(std::atomic<AnyFunction>& cached, const char* name) {
  if (!cached.load(std::memory_order_acquire))
    cached = findInCore(name);
  return cached;
}

} // namespace

#define HIP_FUNCTION(name)                                                                         \
  [[gnu::visibility("default")]] uintptr_t forward##name(ANY_PARAMETERS) asm(#name);               \
  uintptr_t forward##name(ANY_PARAMETERS) {                                                        \
    static constinit std::atomic<AnyFunction> cached;                                              \
    [[clang::musttail]] return target(cached, #name)(a, b, c, d, e, f, x);                         \
  }
#include "functions.inc"
