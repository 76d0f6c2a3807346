// The frame of a call, and the functions about the library itself: errors, versions and look-up.
#include "simulator/hip/api.h"

#include "simulator/hip/function_table.h"
#include "simulator/hip/process.h"

#include <dlfcn.h>
#include <map>
#include <string>
#include <utility>

namespace ldsrace::hip {

std::mutex apiMutex;
constinit thread_local ThreadState thisThread;

namespace {

hipError_t remember(hipError_t result) {
  thisThread.lastResult = result;
  // Since ROCm 7, a call that succeeds no longer clears the last error.
  if (result != hipSuccess && result != hipErrorNotReady)
    thisThread.lastError = result;
  return result;
}

const char* findErrorName(hipError_t code) {
#define HIP_ERROR(name)                                                                            \
  if (code == (name))                                                                              \
    return #name;
#include "errors.inc"
  return nullptr;
}

/// For the codes that this library returns. Programs compare some of these with HIP's wording.
const std::map<hipError_t, const char*> errorDescriptions = {
    {hipSuccess, "no error"},
    {hipErrorInvalidValue, "invalid argument"},
    {hipErrorOutOfMemory, "out of memory"},
    {hipErrorInvalidConfiguration, "invalid configuration argument"},
    {hipErrorInvalidPitchValue, "invalid pitch argument"},
    {hipErrorInvalidSymbol, "invalid device symbol"},
    {hipErrorInvalidDeviceFunction, "invalid device function"},
    {hipErrorInvalidDevice, "invalid device ordinal"},
    {hipErrorInvalidImage, "device kernel image is invalid"},
    {hipErrorNoBinaryForGpu, "no kernel image is available for execution on the device"},
    {hipErrorFileNotFound, "file not found"},
    {hipErrorInvalidHandle, "invalid resource handle"},
    {hipErrorNotFound, "named symbol not found"},
    {hipErrorNotReady, "device not ready"},
    {hipErrorIllegalAddress, "an illegal memory access was encountered"},
    {hipErrorContextIsDestroyed, "context is destroyed"},
    {hipErrorLaunchFailure, "unspecified launch failure"},
    {hipErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"},
    {hipErrorNotSupported, "operation not supported"},
    {hipErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"},
    {hipErrorUnknown, "unknown error"},
};

template <typename Signature, Signature* Function>
struct PerThreadVariant;

template <typename... Parameters, hipError_t (*Function)(Parameters...)>
struct PerThreadVariant<hipError_t(Parameters...), Function> {
  static hipError_t call(Parameters... arguments) {
    bool before = std::exchange(thisThread.defaultsToPerThreadStream, true);
    hipError_t result = Function(arguments...);
    thisThread.defaultsToPerThreadStream = before;
    return result;
  }
};

} // namespace

void fail(hipError_t code) { throw ApiError{code}; }

void failUnimplemented(const char* what) { fail(hipError_t(reportUnimplemented(what))); }

int reportUnimplemented(const char* what) {
  reportFault(std::string("the simulator does not implement ") + what);
  return remember(hipErrorNotSupported);
}

hipError_t api(llvm::function_ref<void()> body) {
  watchForExit();
  hipError_t result = hipSuccess;
  try {
    std::scoped_lock lock(apiMutex);
    requireRunning();
    body();
  } catch (const ApiError& error) {
    result = error.code;
  } catch (const std::bad_alloc&) {
    result = hipErrorOutOfMemory;
  } catch (const std::exception& error) {
    reportFault(std::string("a HIP call failed inside the simulator: ") + error.what());
    result = hipErrorUnknown;
  }
  if (result != hipSuccess)
    pauseIfStopping();
  return remember(result);
}

void* findPerThreadVariant(std::string_view name) {
#define VARIANT(function)                                                                          \
  if (name == #function "_spt")                                                                    \
  return reinterpret_cast<void*>(PerThreadVariant<decltype(function##_spt), function>::call)
  VARIANT(hipEventRecord);
  VARIANT(hipGraphLaunch);
  VARIANT(hipLaunchCooperativeKernel);
  VARIANT(hipLaunchHostFunc);
  VARIANT(hipLaunchKernel);
  VARIANT(hipMemcpy);
  VARIANT(hipMemcpy2D);
  VARIANT(hipMemcpy2DAsync);
  VARIANT(hipMemcpy3D);
  VARIANT(hipMemcpy3DAsync);
  VARIANT(hipMemcpyAsync);
  VARIANT(hipMemcpyFromSymbol);
  VARIANT(hipMemcpyFromSymbolAsync);
  VARIANT(hipMemcpyToSymbol);
  VARIANT(hipMemcpyToSymbolAsync);
  VARIANT(hipMemset);
  VARIANT(hipMemset2D);
  VARIANT(hipMemset2DAsync);
  VARIANT(hipMemset3D);
  VARIANT(hipMemset3DAsync);
  VARIANT(hipMemsetAsync);
  VARIANT(hipStreamAddCallback);
  VARIANT(hipStreamBeginCapture);
  VARIANT(hipStreamEndCapture);
  VARIANT(hipStreamGetCaptureInfo);
  VARIANT(hipStreamGetCaptureInfo_v2);
  VARIANT(hipStreamGetFlags);
  VARIANT(hipStreamGetPriority);
  VARIANT(hipStreamIsCapturing);
  VARIANT(hipStreamQuery);
  VARIANT(hipStreamSynchronize);
  VARIANT(hipStreamWaitEvent);
  return nullptr;
}

extern "C" {

hipError_t hipGetLastError() {
  thisThread.lastResult = hipSuccess;
  return std::exchange(thisThread.lastError, hipSuccess);
}

hipError_t hipPeekAtLastError() { return thisThread.lastError; }

hipError_t hipExtGetLastError() { return std::exchange(thisThread.lastResult, hipSuccess); }

const char* hipGetErrorName(hipError_t code) {
  const char* name = findErrorName(code);
  return name ? name : "hipErrorUnknown";
}

const char* hipGetErrorString(hipError_t code) {
  auto description = errorDescriptions.find(findErrorName(code) ? code : hipErrorUnknown);
  return description == errorDescriptions.end() ? findErrorName(code) : description->second;
}

hipError_t hipDrvGetErrorName(hipError_t code, const char** name) {
  storeIfWanted(name, hipGetErrorName(code));
  return name && findErrorName(code) ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipDrvGetErrorString(hipError_t code, const char** description) {
  storeIfWanted(description, hipGetErrorString(code));
  return description && findErrorName(code) ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipInit(unsigned flags) {
  return api([&] { require(flags == 0); });
}

hipError_t hipRuntimeGetVersion(int* version) {
  return api([&] { deref(version) = HIP_VERSION; });
}

hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }

hipError_t hipGetProcAddress(const char* name, void** function, int hipVersion, uint64_t /*flags*/,
                             hipDriverProcAddressQueryResult* status) {
  return api([&] {
    require(name != nullptr);
    std::string symbol = name;
    if (hipVersion >= 600 && (symbol == "hipGetDeviceProperties" || symbol == "hipChooseDevice"))
      symbol += "R0600";
    // As in the real library, this is a look-up in its own symbol table.
    deref(function) = nullptr;
    for (const char* soname : {"libamdhip64.so.6", "libamdhip64.so.7"})
      if (void* library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD))
        *function = dlsym(library, symbol.c_str());
    if (symbol == sim::setKernelListenerName)
      *function = reinterpret_cast<void*>(setKernelListener);
    if (symbol == sim::wasTouchedName)
      *function = reinterpret_cast<void*>(
          +[](const void* pointer) { return addressSpace().wasTouched(pointer); });
    storeIfWanted(status,
                  *function ? HIP_GET_PROC_ADDRESS_SUCCESS : HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    require(*function != nullptr);
  });
}

// These return no error code, so they cannot be left to say that they are not implemented.

hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

const char* hipApiName(uint32_t /*id*/) {
  reportUnimplemented(__func__);
  return "unknown";
}

// Preloaded, these two take the place of the compiler's own conversions.
float halfToFloat(uint16_t bits) asm("__gnu_h2f_ieee");
float halfToFloat(uint16_t bits) { return __builtin_bit_cast(_Float16, bits); }

uint16_t floatToHalf(float value) asm("__gnu_f2h_ieee");
uint16_t floatToHalf(float value) {
  return __builtin_bit_cast(uint16_t, static_cast<_Float16>(value));
}

} // extern "C"
} // namespace ldsrace::hip
