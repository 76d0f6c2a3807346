// Every way to launch a kernel, the limits on a launch, and a second device.
// RUN: %build_test %s -o %t
// RUN: rm -f %t.log
// RUN: %on_simulator LDSRACE_SIM_DEVICES=2 LDSRACE_SIM_LOG=%t.log %t
// RUN: FileCheck %s --input-file %t.log --implicit-check-not event
// CHECK: {"event":"kernel","name":"_Z5countPici"}
// CHECK: {"event":"kernel","name":"_Z7boundedPi"}
// CHECK: {"event":"kernel","name":"_Z6rotatePi"}
// CHECK: {"event":"kernel","name":"_Z4bumpv"}
// CHECK: {"event":"kernel","name":"_Z17swapAcrossDevicesPi"}
// CHECK: {"event":"stats","kernel_seconds":{{.*}},"launches":13,"wave_instructions":{{[1-9]}}

// RUN: %on_simulator LDSRACE_SIM_DEVICES=many exits 3 %t 2>&1 | FileCheck %s --check-prefix SETTING
// SETTING: LDSRACE_SIM_DEVICES is 'many', but must be a number from 1 to 8
#include "expect.h"

#include <hip/hip_runtime.h>

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_ext.h>

constexpr int ldsBytes = 160 * 1024;

__device__ int bumps;

__global__ void count(int* total, char small, int large) { atomicAdd(total, small + large); }
__global__ void bump() { ++bumps; }

__global__ __launch_bounds__(128) void bounded(int* result) {
  __shared__ volatile int fixed[256];
  fixed[threadIdx.x] = 1;
  *result = fixed[threadIdx.x];
}

__global__ void rotate(int* values) {
  values[blockIdx.x] = blockIdx.x;
  cooperative_groups::this_grid().sync();
  int next = values[(blockIdx.x + 1) % gridDim.x];
  cooperative_groups::this_grid().sync();
  values[blockIdx.x] = next;
}

__global__ void swapAcrossDevices(int* values) {
  cooperative_groups::multi_grid_group all = cooperative_groups::this_multi_grid();
  values[all.thread_rank()] = all.thread_rank();
  all.sync();
  int opposite = values[all.size() - 1 - all.thread_rank()];
  all.sync();
  values[all.thread_rank()] = opposite;
}

template <typename Kernel>
const void* stub(Kernel* kernel) {
  return reinterpret_cast<const void*>(kernel);
}

void launchFunctions() {
  struct {
    int* total = managed<int>();
    char small = 1;
    int large = 1000;
  } arguments;
  void* parameters[] = {&arguments.total, &arguments.small, &arguments.large};
  size_t size = sizeof arguments;
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   HIP_LAUNCH_PARAM_END};
  auto ranThreads = [&](int threads) {
    OK(hipDeviceSynchronize());
    return std::exchange(*arguments.total, 0) == threads * 1001;
  };
  hipFunction_t function;
  OK(hipGetFuncBySymbol(&function, stub(count)));
  EXPECT(std::string(hipKernelNameRef(function)) == "_Z5countPici");

  OK(hipLaunchKernel(stub(count), {2, 3}, {4, 1, 5}, parameters));
  EXPECT(ranThreads(120));
  OK(hipModuleLaunchKernel(function, 1, 1, 2, 3, 1, 1, 0, nullptr, parameters, nullptr));
  EXPECT(ranThreads(6));
  OK(hipModuleLaunchKernel(function, 7, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT(ranThreads(7));
  hipEvent_t start = newEvent(), stop = newEvent();
  OK(hipExtModuleLaunchKernel(function, 128, 1, 1, 64, 1, 1, 0, nullptr, parameters, nullptr, start,
                              stop));
  EXPECT(ranThreads(128));
  float milliseconds = 0;
  OK(hipEventElapsedTime(&milliseconds, start, stop));
  EXPECT(milliseconds > 0);
  OK(hipConfigureCall(3, 3));
  OK(hipSetupArgument(&arguments, sizeof arguments, 0));
  OK(hipLaunchByPtr(stub(count)));
  EXPECT(ranThreads(9));
  decltype(&hipModuleLaunchCooperativeKernel) lookedUp;
  OK(hipGetProcAddress("hipModuleLaunchCooperativeKernel", reinterpret_cast<void**>(&lookedUp),
                       HIP_VERSION, 0, nullptr));
  OK(lookedUp(function, 2, 1, 1, 2, 1, 1, 0, nullptr, parameters));
  EXPECT(ranThreads(4));

  FAILS(hipErrorInvalidValue,
        hipModuleLaunchKernel(function, 1, 1, 1, 1025, 1, 1, 0, nullptr, parameters, nullptr));
  FAILS(hipErrorInvalidValue,
        hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, extra));
  FAILS(hipErrorInvalidValue,
        hipExtModuleLaunchKernel(function, 100, 1, 1, 64, 1, 1, 0, nullptr, parameters, nullptr));
  FAILS(hipErrorInvalidDeviceFunction, hipLaunchKernel(&size, 1, 1, parameters));
}

void limits() {
  int* result = managed<int>();
  void* parameters[] = {&result};
  auto launch = [&](dim3 grid, dim3 block, size_t dynamicBytes) {
    return hipLaunchKernel(stub(bounded), grid, block, parameters, dynamicBytes);
  };
  OK(launch(1, 128, ldsBytes - 1024));
  FAILS(hipErrorInvalidValue, launch(1, 128, ldsBytes - 1023));
  FAILS(hipErrorLaunchFailure, launch(1, 129, 0));
  FAILS(hipErrorInvalidConfiguration, launch(1, {32, 33}, 0));
  FAILS(hipErrorInvalidConfiguration, launch(1, {65536, 65536}, 0));
  FAILS(hipErrorInvalidConfiguration, launch(0, 1, 0));
  FAILS(hipErrorInvalidConfiguration, launch(1 << 26, 64, 0));

  hipFuncAttributes attributes;
  OK(hipFuncGetAttributes(&attributes, stub(bounded)));
  EXPECT(attributes.maxThreadsPerBlock == 128 && attributes.sharedSizeBytes == 1024);
  int workgroups = 0, grid = 0, block = 0;
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&workgroups, bounded, 128, 49 * 1024));
  OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
  EXPECT(workgroups == 3 && block == 128);
}

void gridSynchronisation() {
  int units = 0, perUnit = 0;
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&perUnit, rotate, 1, ldsBytes / 2));
  int workgroups = units * perUnit;
  int* values = managed<int>(workgroups);
  void* parameters[] = {&values};
  FAILS(hipErrorCooperativeLaunchTooLarge,
        hipLaunchCooperativeKernel(rotate, workgroups + 1, 1, parameters, ldsBytes / 2, nullptr));
  OK(hipLaunchCooperativeKernel(rotate, workgroups, 1, parameters, ldsBytes / 2, nullptr));
  OK(hipDeviceSynchronize());
  for (int i = 0; i < workgroups; ++i)
    EXPECT(values[i] == (i + 1) % workgroups);
}

void eachDeviceHasItsOwnVariables() {
  bump<<<1, 1>>>();
  OK(hipSetDevice(1));
  hipStream_t stream = newStream();
  EXPECT(hipGetStreamDeviceId(stream) == 1);
  bump<<<1, 1, 0, stream>>>();
  bump<<<1, 1>>>();
  for (int device : {1, 0}) {
    int value = 0;
    OK(hipSetDevice(device));
    OK(hipMemcpyFromSymbol(&value, bumps, sizeof value));
    EXPECT(value == device + 1);
    hipDeviceProp_t properties;
    OK(hipGetDeviceProperties(&properties, device));
    EXPECT(std::string(properties.gcnArchName).starts_with("gfx950:"));
    EXPECT(properties.warpSize == 64 && properties.sharedMemPerBlock == ldsBytes);
  }
}

void gridsOnTwoDevicesSynchronise() {
  constexpr int threads = 2 * 3 * 70;
  int* values = managed<int>(threads);
  void* parameters[] = {&values};
  hipLaunchParams launches[2];
  for (int device : {0, 1}) {
    OK(hipSetDevice(device));
    launches[device] = {
        reinterpret_cast<void*>(swapAcrossDevices), 3, 70, parameters, 0, newStream()};
  }
  OK(hipLaunchCooperativeKernelMultiDevice(launches, 2, 0));
  for (int i = 0; i < threads; ++i)
    EXPECT(values[i] == threads - 1 - i);
  launches[1].stream = launches[0].stream;
  FAILS(hipErrorInvalidDevice, hipLaunchCooperativeKernelMultiDevice(launches, 2, 0));
}

int main() {
  launchFunctions();
  limits();
  gridSynchronisation();
  eachDeviceHasItsOwnVariables();
  gridsOnTwoDevicesSynchronise();
}
