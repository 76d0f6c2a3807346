// The HIP functions that the race check stands in front of; runtime/capture/ has more for `ldsrace
// diff`. `ldsrace run` preloads them, and the plugin gives each host unit a thunk to every function
// that this library exports.

#include "runtime/capture/copy_interceptors.h"
#include "runtime/capture/recorder.h"
#include "runtime/host/graph_launches.h"
#include "runtime/host/intercept.h"
#include "runtime/host/session.h"

using namespace ldsrace::runtime;
using ldsrace::capture::record;
using ldsrace::capture::Recorder;

namespace {

/// `real` takes the kernel, which may by then be its proven copy, and `arguments`.
template <typename Result, typename Kernel, typename... Parameters>
hipError_t launch(Launch what, hipStream_t stream, Result (*real)(Kernel, Parameters...),
                  std::type_identity_t<Parameters>... arguments) {
  return Session::get().launch({&what, 1}, stream, false, [&] {
    return real(static_cast<Kernel>(const_cast<void*>(what.kernel)), arguments...);
  });
}

/// For a grid that is given in threads. One that cuts its last workgroups short is not proven.
std::optional<Launch::Details> inGroups(Launch::Details threads) {
  for (auto axis : {&dim3::x, &dim3::y, &dim3::z}) {
    if (threads.groupSize.*axis == 0 || threads.groupCount.*axis % threads.groupSize.*axis != 0)
      return std::nullopt;
    threads.groupCount.*axis /= threads.groupSize.*axis;
  }
  return threads;
}

/// Each launch is prepared for its own stream, around one submission.
template <typename Parameters, typename Describe>
hipError_t launchOnDevices(const Parameters* list, int count, Describe describe,
                           const std::function<hipError_t()>& submit) {
  if (list == nullptr || count <= 0)
    return submit();
  auto [what, stream] = describe(*list);
  return Session::get().launch({&what, 1}, stream, false, [&] {
    return launchOnDevices(list + 1, count - 1, describe, submit);
  });
}

std::pair<Launch, hipStream_t> describeStubLaunch(const hipLaunchParams& launch) {
  return {{launch.func, launch.sharedMem}, launch.stream};
}

hipError_t launchGraph(hipGraphExec_t graph, hipStream_t stream,
                       const std::function<hipError_t()>& submit) {
  std::vector<Launch> launches = GraphLaunches::get().launchesOf(graph);
  return Session::get().launch(launches, stream, true, submit);
}

template <typename Change>
hipError_t changeCodeIfSucceeded(hipError_t status, Change change) {
  return ifSucceeded(status, [&] { Session::get().changeCode(change); });
}

template <typename Source>
hipError_t moduleLoaded(hipError_t status, hipModule_t* module, Source pathOrImage) {
  if (Recorder* recorder = Recorder::get(); recorder != nullptr && status == hipSuccess)
    recorder->loaded(*module, pathOrImage);
  return changeCodeIfSucceeded(
      status, [&](LaunchPreparer& code) { code.addModule(*module, CodeModule(*module)); });
}

hipError_t instantiated(hipError_t status, hipGraphExec_t* executable, hipGraph_t graph) {
  return ifSucceeded(status, [&] { GraphLaunches::get().setGraph(*executable, graph); });
}

hipError_t collected(hipError_t status) {
  Session::get().collect();
  return status;
}

/// hipConfigureCall's arguments, for the hipLaunchByPtr that follows.
thread_local std::vector<std::pair<size_t, hipStream_t>> configuredCalls;

} // namespace

//===--- Code -------------------------------------------------------------------------------===//

struct FatBinaryWrapper {
  uint32_t magic, version;
  const void* image;
};

INTERCEPT_AS(void**, __hipRegisterFatBinary, const FatBinaryWrapper* wrapper) {
  void** handle = REAL(__hipRegisterFatBinary)(wrapper);
  Session::get().changeCode([&](LaunchPreparer& code) {
    code.addModule(static_cast<void*>(handle), CodeModule(wrapper->image, handle));
  });
  return handle;
}

INTERCEPT_AS(void, __hipUnregisterFatBinary, void** handle) {
  record(&Recorder::unloading, static_cast<void*>(handle));
  REAL(__hipUnregisterFatBinary)(handle);
  Session::get().changeCode(
      [&](LaunchPreparer& code) { code.removeModule(static_cast<void*>(handle)); });
}

INTERCEPT_AS(void, __hipRegisterFunction, void** handle, const void* stub, char* function,
             const char* symbol, unsigned threadLimit, void* thread, void* block, void* blockSize,
             void* gridSize, int* waveSize) {
  REAL(__hipRegisterFunction)(handle, stub, function, symbol, threadLimit, thread, block, blockSize,
                              gridSize, waveSize);
  Session::get().changeCode(
      [&](LaunchPreparer& code) { code.addKernel(stub, static_cast<void*>(handle), symbol); });
}

INTERCEPT(hipModuleLoad, hipModule_t* module, const char* path) {
  return moduleLoaded(REAL(hipModuleLoad)(module, path), module, path);
}

INTERCEPT(hipModuleLoadData, hipModule_t* module, const void* image) {
  return moduleLoaded(REAL(hipModuleLoadData)(module, image), module, image);
}

INTERCEPT(hipModuleLoadFatBinary, hipModule_t* module, const void* image) {
  return moduleLoaded(REAL(hipModuleLoadFatBinary)(module, image), module, image);
}

INTERCEPT(hipModuleLoadDataEx, hipModule_t* module, const void* image, unsigned optionCount,
          hipJitOption* options, void** values) {
  return moduleLoaded(REAL(hipModuleLoadDataEx)(module, image, optionCount, options, values),
                      module, image);
}

INTERCEPT(hipModuleUnload, hipModule_t module) {
  // First, because another thread may be given the same handle as soon as it is free.
  record(&Recorder::unloading, module);
  Session::get().changeCode([&](LaunchPreparer& code) { code.removeModule(module); });
  return REAL(hipModuleUnload)(module);
}

INTERCEPT(hipModuleGetFunction, hipFunction_t* function, hipModule_t module, const char* symbol) {
  return changeCodeIfSucceeded(
      REAL(hipModuleGetFunction)(function, module, symbol),
      [&](LaunchPreparer& code) { code.addKernel(*function, module, symbol); });
}

INTERCEPT(hipGetFuncBySymbol, hipFunction_t* function, const void* stub) {
  return changeCodeIfSucceeded(REAL(hipGetFuncBySymbol)(function, stub),
                               [&](LaunchPreparer& code) { code.addAlias(*function, stub); });
}

//===--- Launches ---------------------------------------------------------------------------===//

#define INTERCEPT_STUB_LAUNCH(name, LdsSize, streamOf)                                             \
  INTERCEPT(name, const void* stub, dim3 grid, dim3 block, void** arguments, LdsSize lds,          \
            hipStream_t stream) {                                                                  \
    return launch({stub, lds, {{grid, block, arguments}}}, streamOf(stream), REAL(name), grid,     \
                  block, arguments, lds, stream);                                                  \
  }
INTERCEPT_STUB_LAUNCH(hipLaunchKernel, size_t, )
INTERCEPT_STUB_LAUNCH(hipLaunchKernel_spt, size_t, perThread)
INTERCEPT_STUB_LAUNCH(hipLaunchCooperativeKernel, unsigned, )
INTERCEPT_STUB_LAUNCH(hipLaunchCooperativeKernel_spt, unsigned, perThread)

INTERCEPT(hipExtLaunchKernel, const void* stub, dim3 grid, dim3 block, void** arguments, size_t lds,
          hipStream_t stream, hipEvent_t start, hipEvent_t stop, int flags) {
  return launch({stub, lds, {{grid, block, arguments}}}, stream, REAL(hipExtLaunchKernel), grid,
                block, arguments, lds, stream, start, stop, flags);
}

INTERCEPT(hipConfigureCall, dim3 grid, dim3 block, size_t lds, hipStream_t stream) {
  configuredCalls.emplace_back(lds, stream);
  return REAL(hipConfigureCall)(grid, block, lds, stream);
}

INTERCEPT(hipLaunchByPtr, const void* stub) {
  std::pair<size_t, hipStream_t> call;
  if (!configuredCalls.empty()) {
    call = configuredCalls.back();
    configuredCalls.pop_back();
  }
  return launch({stub, call.first}, call.second, REAL(hipLaunchByPtr));
}

#define SHAPE_PARAMETERS                                                                           \
  unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz
#define SHAPE gx, gy, gz, bx, by, bz
#define DETAILS(extra)                                                                             \
  Launch::Details { {gx, gy, gz}, {bx, by, bz}, arguments, extra }

INTERCEPT(hipModuleLaunchKernel, hipFunction_t function, SHAPE_PARAMETERS, unsigned lds,
          hipStream_t stream, void** arguments, void** extra) {
  return launch({function, lds, DETAILS(extra)}, stream, REAL(hipModuleLaunchKernel), SHAPE, lds,
                stream, arguments, extra);
}

INTERCEPT(hipModuleLaunchCooperativeKernel, hipFunction_t function, SHAPE_PARAMETERS, unsigned lds,
          hipStream_t stream, void** arguments) {
  return launch({function, lds, DETAILS(nullptr)}, stream, REAL(hipModuleLaunchCooperativeKernel),
                SHAPE, lds, stream, arguments);
}

#define INTERCEPT_EXTENDED_LAUNCH(name)                                                            \
  INTERCEPT(name, hipFunction_t function, SHAPE_PARAMETERS, size_t lds, hipStream_t stream,        \
            void** arguments, void** extra, hipEvent_t start, hipEvent_t stop, uint32_t flags) {   \
    return launch({function, lds, inGroups(DETAILS(extra))}, stream, REAL(name), SHAPE, lds,       \
                  stream, arguments, extra, start, stop, flags);                                   \
  }
INTERCEPT_EXTENDED_LAUNCH(hipExtModuleLaunchKernel)
// Older headers gave it C++ linkage.
INTERCEPT_EXTENDED_LAUNCH(
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)

INTERCEPT(hipHccModuleLaunchKernel, hipFunction_t function, SHAPE_PARAMETERS, size_t lds,
          hipStream_t stream, void** arguments, void** extra, hipEvent_t start, hipEvent_t stop) {
  return launch({function, lds, inGroups(DETAILS(extra))}, stream, REAL(hipHccModuleLaunchKernel),
                SHAPE, lds, stream, arguments, extra, start, stop);
}

/// How ROCm 7's hipLaunchConfig_t and HIP_LAUNCH_CONFIG begin.
template <typename LdsSize>
struct LaunchConfiguration {
  dim3 grid, block;
  LdsSize lds;
  hipStream_t stream;
};

template <typename LdsSize, typename Kernel, typename... Arguments>
static hipError_t
launchConfigured(hipError_t (*real)(const LaunchConfiguration<LdsSize>*, Kernel, Arguments...),
                 const LaunchConfiguration<LdsSize>* how, Kernel kernel, Arguments... arguments) {
  auto known = how != nullptr ? *how : LaunchConfiguration<LdsSize>{};
  Launch what = {kernel, known.lds, {{known.grid, known.block, arguments...}}};
  return Session::get().launch({&what, 1}, known.stream, false, [&] {
    return real(how, static_cast<Kernel>(const_cast<void*>(what.kernel)), arguments...);
  });
}

INTERCEPT(hipLaunchKernelExC, const LaunchConfiguration<size_t>* how, const void* stub,
          void** arguments) {
  return launchConfigured(REAL(hipLaunchKernelExC), how, stub, arguments);
}

INTERCEPT(hipDrvLaunchKernelEx, const LaunchConfiguration<unsigned>* how, hipFunction_t function,
          void** arguments, void** extra) {
  return launchConfigured(REAL(hipDrvLaunchKernelEx), how, function, arguments, extra);
}

#define INTERCEPT_MULTI_DEVICE_LAUNCH(name, Parameters, describe)                                  \
  INTERCEPT(name, std::add_pointer_t<Parameters> list, int count, unsigned flags) {                \
    return launchOnDevices(list, count, describe, [&] { return REAL(name)(list, count, flags); }); \
  }
INTERCEPT_MULTI_DEVICE_LAUNCH(hipLaunchCooperativeKernelMultiDevice, hipLaunchParams,
                              describeStubLaunch)
INTERCEPT_MULTI_DEVICE_LAUNCH(hipExtLaunchMultiKernelMultiDevice, hipLaunchParams,
                              describeStubLaunch)
INTERCEPT_MULTI_DEVICE_LAUNCH(hipModuleLaunchCooperativeKernelMultiDevice, hipFunctionLaunchParams,
                              [](const hipFunctionLaunchParams& one) {
                                return std::pair(Launch{one.function, one.sharedMemBytes},
                                                 one.hStream);
                              })

//===--- Graphs -----------------------------------------------------------------------------===//

INTERCEPT(hipGraphInstantiate, hipGraphExec_t* executable, hipGraph_t graph,
          hipGraphNode_t* errorNode, char* log, size_t logSize) {
  return instantiated(REAL(hipGraphInstantiate)(executable, graph, errorNode, log, logSize),
                      executable, graph);
}

INTERCEPT(hipGraphInstantiateWithFlags, hipGraphExec_t* executable, hipGraph_t graph,
          unsigned long long flags) {
  return instantiated(REAL(hipGraphInstantiateWithFlags)(executable, graph, flags), executable,
                      graph);
}

INTERCEPT(hipGraphInstantiateWithParams, hipGraphExec_t* executable, hipGraph_t graph, void* how) {
  return instantiated(REAL(hipGraphInstantiateWithParams)(executable, graph, how), executable,
                      graph);
}

INTERCEPT(hipGraphExecUpdate, hipGraphExec_t executable, hipGraph_t graph,
          hipGraphNode_t* errorNode, hipGraphExecUpdateResult* result) {
  return instantiated(REAL(hipGraphExecUpdate)(executable, graph, errorNode, result), &executable,
                      graph);
}

INTERCEPT(hipGraphExecKernelNodeSetParams, hipGraphExec_t executable, hipGraphNode_t node,
          const hipKernelNodeParams* kernel) {
  return ifSucceeded(REAL(hipGraphExecKernelNodeSetParams)(executable, node, kernel),
                     [&] { GraphLaunches::get().setKernel(executable, node, *kernel); });
}

INTERCEPT(hipGraphExecChildGraphNodeSetParams, hipGraphExec_t executable, hipGraphNode_t node,
          hipGraph_t child) {
  return ifSucceeded(REAL(hipGraphExecChildGraphNodeSetParams)(executable, node, child),
                     [&] { GraphLaunches::get().setChild(executable, node, child); });
}

INTERCEPT(hipGraphExecNodeSetParams, hipGraphExec_t executable, hipGraphNode_t node,
          hipGraphNodeParams* change) {
  return ifSucceeded(REAL(hipGraphExecNodeSetParams)(executable, node, change), [&] {
    ldsrace::capture::reportAnyNode(change);
    if (change->type == hipGraphNodeTypeKernel)
      GraphLaunches::get().setKernel(executable, node, change->kernel);
    else if (change->type == hipGraphNodeTypeGraph)
      GraphLaunches::get().setChild(executable, node, change->graph.graph);
  });
}

INTERCEPT(hipGraphNodeSetEnabled, hipGraphExec_t executable, hipGraphNode_t node,
          unsigned enabled) {
  return ifSucceeded(REAL(hipGraphNodeSetEnabled)(executable, node, enabled),
                     [&] { GraphLaunches::get().setEnabled(executable, node, enabled != 0); });
}

INTERCEPT(hipGraphExecDestroy, hipGraphExec_t executable) {
  GraphLaunches::get().remove(executable);
  return REAL(hipGraphExecDestroy)(executable);
}

INTERCEPT(hipGraphLaunch, hipGraphExec_t graph, hipStream_t stream) {
  return launchGraph(graph, stream, [&] { return REAL(hipGraphLaunch)(graph, stream); });
}

INTERCEPT(hipGraphLaunch_spt, hipGraphExec_t graph, hipStream_t stream) {
  return launchGraph(graph, perThread(stream),
                     [&] { return REAL(hipGraphLaunch_spt)(graph, stream); });
}

//===--- Synchronisation --------------------------------------------------------------------===//

INTERCEPT(hipDeviceSynchronize, void) {
  return Session::get().synchroniseDevice(REAL(hipDeviceSynchronize));
}

INTERCEPT(hipDeviceReset, void) {
  (void)intercept_hipDeviceSynchronize(); // A failure is recorded, and a reset is its cure.
  record(&Recorder::resettingDevice);
  Session::get().forgetCurrentDevice();
  return REAL(hipDeviceReset)();
}

#define INTERCEPT_WAIT(name)                                                                       \
  INTERCEPT(name, void* what) { return collected(REAL(name)(what)); }
INTERCEPT_WAIT(hipStreamSynchronize)
INTERCEPT_WAIT(hipStreamSynchronize_spt)
INTERCEPT_WAIT(hipStreamQuery)
INTERCEPT_WAIT(hipEventSynchronize)
INTERCEPT_WAIT(hipEventQuery)

INTERCEPT(hipFree, void* address) {
  record(&Recorder::freed, address, std::nullopt);
  return collected(REAL(hipFree)(address));
}

static hipError_t copied(const void* from, hipError_t status) {
  record(&Recorder::copied, from);
  return collected(status);
}

#define INTERCEPT_COPY(name, stream)                                                               \
  INTERCEPT(name, void* to, const void* from, size_t bytes, hipMemcpyKind kind) {                  \
    record(&Recorder::copying, to, from, bytes, stream);                                           \
    return copied(from, REAL(name)(to, from, bytes, kind));                                        \
  }
INTERCEPT_COPY(hipMemcpy, nullptr)
INTERCEPT_COPY(hipMemcpy_spt, hipStreamPerThread)

INTERCEPT(hipMemcpyDtoH, void* to, void* from, size_t bytes) {
  record(&Recorder::copying, to, from, bytes, nullptr);
  return copied(from, REAL(hipMemcpyDtoH)(to, from, bytes));
}

INTERCEPT(hipMemcpyWithStream, void* to, const void* from, size_t bytes, hipMemcpyKind kind,
          hipStream_t stream) {
  record(&Recorder::copying, to, from, bytes, stream);
  return copied(from, REAL(hipMemcpyWithStream)(to, from, bytes, kind, stream));
}
