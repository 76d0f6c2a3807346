// The one function that the plugin links into each host unit, for its thunks to call. It depends on
// libc alone.

#include <dlfcn.h>
#include <stdio.h>

/// Returns the host runtime's function `name`, or HIP's own if the host runtime is not installed.
extern "C" void* __ldsrace_resolve(const char* name, const char* runtimePath) {
  constexpr const char* runtimeName = "libldsrace_rt.so";
  void* runtime = dlopen(runtimeName, RTLD_NOW | RTLD_NOLOAD);
  if (runtime == nullptr)
    runtime = dlopen(runtimePath, RTLD_NOW);
  if (runtime == nullptr)
    runtime = dlopen(runtimeName, RTLD_NOW);
  if (void* function = runtime != nullptr ? dlsym(runtime, name) : nullptr)
    return function;

  static bool hasWarned = false;
  if (!__atomic_exchange_n(&hasWarned, true, __ATOMIC_RELAXED))
    fprintf(stderr, "ldsrace: warning: cannot load %s, so nothing is checked\n", runtimePath);
  return dlsym(RTLD_NEXT, name);
}
