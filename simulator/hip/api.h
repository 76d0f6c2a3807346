// The frame of every HIP call. One lock guards all of the library's state: `api` holds it while the
// body of a call runs, and it is released only to wait or to run queued work. A body reports an
// error by throwing, through `require`.
#pragma once

#include <hip/hip_runtime_api.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace ldsrace::hip {

struct ApiError {
  hipError_t code;
};

[[noreturn]] void fail(hipError_t code);

/// Ends the call with hipErrorNotSupported, and names `what` as a fault.
[[noreturn]] void failUnimplemented(const char* what);

inline void require(bool condition, hipError_t code = hipErrorInvalidValue) {
  if (!condition)
    fail(code);
}

/// What a pointer argument points to.
template <typename T>
T& deref(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <typename T, typename Value>
void storeIfWanted(T* result, const Value& value) {
  if (result)
    *result = value;
}

hipError_t api(llvm::function_ref<void()> body);

/// A call that only returns an error.
inline hipError_t refuse(hipError_t code) {
  return api([=] { fail(code); });
}

extern std::mutex apiMutex;

/// Releases the lock for its lifetime.
struct Unlocked {
  Unlocked() { apiMutex.unlock(); }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() { apiMutex.lock(); }
};

struct ThreadState {
  int device = 0;
  hipError_t lastError = hipSuccess;
  hipError_t lastResult = hipSuccess;
  hipStreamCaptureMode captureMode = hipStreamCaptureModeGlobal;
  /// During a call to an `_spt` function.
  bool defaultsToPerThreadStream = false;
};

extern constinit thread_local ThreadState thisThread;

/// Owns the objects that the program has handles to. A handle is its object's address.
template <typename Handle, typename Object>
class Handles {
public:
  Handle add(std::shared_ptr<Object> object) {
    auto handle = reinterpret_cast<Handle>(object.get());
    objects.emplace(handle, std::move(object));
    return handle;
  }

  const std::shared_ptr<Object>& at(Handle handle, hipError_t ifUnknown) const {
    auto found = objects.find(handle);
    require(found != objects.end(), ifUnknown);
    return found->second;
  }

  void remove(Handle handle, hipError_t ifUnknown) { require(objects.erase(handle), ifUnknown); }

  std::unordered_map<Handle, std::shared_ptr<Object>> objects;
};

} // namespace ldsrace::hip
