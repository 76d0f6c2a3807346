// The HIP calls of the host runtime and of the benchmarks, on CUDA's driver. With it the unchanged
// runtime is tested and timed on an NVIDIA GPU. It is not a HIP implementation for other programs.
//
// It prints the device time of each launch and of each clearing of shadow memory.

#include <cuda.h>
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <map>
#include <vector>

namespace {

/// The two number their errors alike.
hipError_t converted(CUresult result) { return static_cast<hipError_t>(result); }

template <typename Function, typename... Arguments>
hipError_t call(Function function, Arguments... arguments) {
  static CUcontext context = [] {
    CUcontext primary = nullptr;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&primary, 0);
    return primary;
  }();
  cuCtxSetCurrent(context);
  return converted(function(arguments...));
}

CUdeviceptr onDevice(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }
CUstream cuda(hipStream_t stream) { return reinterpret_cast<CUstream>(stream); }
CUevent cuda(hipEvent_t event) { return reinterpret_cast<CUevent>(event); }
CUmodule cuda(hipModule_t module) { return reinterpret_cast<CUmodule>(module); }
CUfunction cuda(hipFunction_t function) { return reinterpret_cast<CUfunction>(function); }

struct Timing {
  const char* what;
  CUevent start;
  CUevent stop;
};
std::vector<Timing> timings;

template <typename Work>
hipError_t timed(const char* what, hipStream_t stream, Work work) {
  Timing timing = {what, nullptr, nullptr};
  (void)call(cuEventCreate, &timing.start, 0);
  cuEventCreate(&timing.stop, 0);
  cuEventRecord(timing.start, cuda(stream));
  CUresult result = work();
  cuEventRecord(timing.stop, cuda(stream));
  timings.push_back(timing);
  return converted(result);
}

} // namespace

#pragma GCC visibility push(default)

const char* hipGetErrorName(hipError_t error) {
  const char* name = "an unknown error";
  cuGetErrorName(static_cast<CUresult>(error), &name);
  return name;
}

hipError_t hipSetDevice(int device) { return device == 0 ? hipSuccess : hipErrorInvalidDevice; }
hipError_t hipGetDevice(int* device) { return hipSetDevice(*device = 0); }
int hipGetStreamDeviceId(hipStream_t /*stream*/) { return 0; }

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t which, int device) {
  static const std::map<hipDeviceAttribute_t, CUdevice_attribute> attributes = {
      {hipDeviceAttributeMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {hipDeviceAttributeMaxSharedMemoryPerBlock,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor,
       CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {hipDeviceAttributeWarpSize, CU_DEVICE_ATTRIBUTE_WARP_SIZE}};
  return call(cuDeviceGetAttribute, value, attributes.at(which), device);
}

hipError_t hipDeviceSynchronize() {
  hipError_t status = call(cuCtxSynchronize);
  for (const Timing& timing : timings) {
    float milliseconds = 0;
    cuEventElapsedTime(&milliseconds, timing.start, timing.stop);
    std::printf("device %s: %.6f ms\n", timing.what, milliseconds);
    cuEventDestroy(timing.start);
    cuEventDestroy(timing.stop);
  }
  timings.clear();
  return status;
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) {
  return call(cuStreamCreate, reinterpret_cast<CUstream*>(stream), flags);
}
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return call(cuStreamSynchronize, cuda(stream));
}
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return call(cuStreamIsCapturing, cuda(stream), reinterpret_cast<CUstreamCaptureStatus*>(status));
}
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return call(cuThreadExchangeStreamCaptureMode, reinterpret_cast<CUstreamCaptureMode*>(mode));
}

hipError_t hipEventCreate(hipEvent_t* event) {
  return call(cuEventCreate, reinterpret_cast<CUevent*>(event), 0);
}
hipError_t hipEventDestroy(hipEvent_t event) { return call(cuEventDestroy, cuda(event)); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return call(cuEventRecord, cuda(event), cuda(stream));
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return call(cuEventElapsedTime, milliseconds, cuda(start), cuda(stop));
}

hipError_t hipMalloc(void** address, size_t bytes) {
  return call(cuMemAlloc, reinterpret_cast<CUdeviceptr*>(address), bytes);
}
hipError_t hipFree(void* address) { return call(cuMemFree, onDevice(address)); }
hipError_t hipHostRegister(void* address, size_t bytes, unsigned flags) {
  return call(cuMemHostRegister, address, bytes, flags);
}
hipError_t hipHostGetDevicePointer(void** mapped, void* address, unsigned flags) {
  return call(cuMemHostGetDevicePointer, reinterpret_cast<CUdeviceptr*>(mapped), address, flags);
}
hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind /*direction*/) {
  return call(cuMemcpy, onDevice(to), onDevice(from), bytes);
}
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind /*direction*/,
                          hipStream_t stream) {
  return call(cuMemcpyAsync, onDevice(to), onDevice(from), bytes, cuda(stream));
}
hipError_t hipMemset(void* to, int value, size_t bytes) {
  return call(cuMemsetD8, onDevice(to), value, bytes);
}
hipError_t hipMemsetAsync(void* to, int value, size_t bytes, hipStream_t stream) {
  return timed("clearing", stream,
               [&] { return cuMemsetD8Async(onDevice(to), value, bytes, cuda(stream)); });
}

hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  return call(cuModuleLoad, reinterpret_cast<CUmodule*>(module), path);
}
hipError_t hipModuleUnload(hipModule_t module) { return call(cuModuleUnload, cuda(module)); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return call(cuModuleGetFunction, reinterpret_cast<CUfunction*>(function), cuda(module), name);
}
hipError_t hipModuleGetGlobal(void** address, size_t* bytes, hipModule_t module, const char* name) {
  return call(cuModuleGetGlobal, reinterpret_cast<CUdeviceptr*>(address), bytes, cuda(module),
              name);
}
hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute which, hipFunction_t function) {
  return call(cuFuncGetAttribute, value, static_cast<CUfunction_attribute>(which), cuda(function));
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gridX, unsigned gridY,
                                 unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
                                 unsigned ldsBytes, hipStream_t stream, void** arguments,
                                 void** extra) {
  return timed("launch", stream, [&] {
    return cuLaunchKernel(cuda(function), gridX, gridY, gridZ, blockX, blockY, blockZ, ldsBytes,
                          cuda(stream), arguments, extra);
  });
}

#pragma GCC visibility pop
