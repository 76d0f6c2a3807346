// The racy kernels have shapes that could fool a proof. judge-races runs with proofs on and off.
// RUN: judge-races %s %t -O2
// RUN: env LDSRACE_OPTIONS=only_kernels=^proven %run -- %t.exe 2>&1 | FileCheck %s --check-prefix PROVEN
// PROVEN: ldsrace: pass: {{.*}} proven at launch, 0 checked while running
// RUN: env LDSRACE_OPTIONS=only_kernels=^partly %run -- %t.exe 2>&1 | FileCheck %s --check-prefix PARTLY
// PARTLY: ldsrace: pass: {{.*}} 2 sites proven at launch, 1 checked while running
// RUN: env LDSRACE_OPTIONS=only_kernels=^lanesStore %run -- %t.exe 2>&1 | FileCheck %s --check-prefix NONE
// NONE: ldsrace: pass: {{.*}} 0 unsupported); {{[0-9]+}} excluded
// RUN: %hipcc_ldsrace -O2 --cuda-device-only -c -Rpass=ldsrace -Rpass-missed=ldsrace %s -o %t.o 2>&1 | \
// RUN:   FileCheck %s --check-prefix REMARK
#include "Inputs/harness.h"

__global__ void provenBoundedAtomics(const u32* in, u32* out) {
  __shared__ u32 bins[13], words[128];
  u32 t = threadIdx.x;
  // REMARK-DAG: proofs.hip:[[@LINE+1]]:{{.*}} depends only on the launch
  words[t] = t;
  if (t < 13)
    bins[t] = 0;
  __syncthreads();
  // REMARK-DAG: remark: this LDS address depends on data
  atomicAdd(&bins[in[t] % 13], 1U);
  words[t] += 1;
  __syncthreads();
  out[t] = words[t ^ 64] + bins[t % 13];
}

__global__ void provenLengthByWorkgroup(const u32* in, u32* out) {
  __shared__ u32 tiles[2][128];
  u32 t = threadIdx.x, sum = 0;
  for (u32 round = 0; round <= blockIdx.x; ++round) {
    if (in[t] % 3 != 0)
      tiles[round % 2][t] = round;
    __syncthreads();
    sum += tiles[round % 2][t ^ 64];
  }
  out[t] = sum;
}

__global__ void provenEarlyExit(const u32* in, u32* out) {
  extern __shared__ u32 dynamic[];
  u32 t = threadIdx.x;
  if (in[t] > 100)
    return;
  dynamic[t] = t;
  __syncthreads();
  out[t] = dynamic[blockDim.x - 1 - t];
}

__global__ void partlyScatter(const u32* in, u32* out) {
  __shared__ u32 words[128];
  u32 t = threadIdx.x;
  words[t] = 0;
  __syncthreads();
  words[in[t] - 1] = t;
  __syncthreads();
  out[t] = words[t ^ 1];
}

// Only the final code says whether the store comes before the other lanes' barrier.
__global__ void lanesStoreAndLeave(const u32* in, u32* out) {
  __shared__ u32 words[128];
  u32 t = threadIdx.x;
  if (t % 2 != 0) {
    words[t] = in[t];
    return;
  }
  __syncthreads();
  out[t] = words[t ^ 1];
}

__global__ void barrierByData(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = in[1]; // RACE
  if (in[blockIdx.x] != 3)
    __syncthreads();
  out[threadIdx.x] = words[threadIdx.x ^ 64]; // RACE
}

// Each wave loads its own value from one address, so the two run different numbers of rounds.
__global__ void wavesLoadDifferently(const u32* /*in*/, u32* out) {
  __shared__ u32 words[2];
  u32 wave = waveStart() / 64, turn = 0;
  if (threadIdx.x % 64 == 0)
    turn = atomicAdd(out, 1U);
  if (__builtin_amdgcn_readfirstlane(turn) == 0)
    __syncthreads();
  if (threadIdx.x % 64 == 0)
    words[wave] = 1; // RACE
  __syncthreads();
  out[1 + threadIdx.x] = words[wave ^ 1]; // RACE
}

__global__ void leavesItsVariable(const u32* in, u32* out) {
  __shared__ u32 first[64], second[64];
  u32 t = threadIdx.x;
  if (t < 64)
    first[t] = t;
  __syncthreads();
  int distance = static_cast<int>(ldsAddress(second) - ldsAddress(first)) / 4;
  if (t < 64)
    second[t] = 1; // RACE
  else
    out[t] = *(volatile u32*)&first[distance + static_cast<int>(in[t] % 64)]; // RACE
  __syncthreads();
  out[t + 128] = second[t % 64];
}

__global__ void dynamicAliases(const u32* in, u32* out) {
  extern __shared__ u32 one[], another[];
  one[threadIdx.x] = in[0];                                      // RACE
  out[threadIdx.x] = *(volatile u32*)&another[threadIdx.x ^ 64]; // RACE
}

__global__ void lanesLeaveLoopApart(const u32* in, u32* out) {
  __shared__ u32 words[256];
  u32 t = threadIdx.x, at = t;
  for (u32 i = 0; in[i] < (t == 70 ? 4 : 1); ++i)
    at = at * 5 % 67;
  words[at] = t; // RACE
  __syncthreads();
  out[t] = words[t];
}

__global__ void onlyInOneShape(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = in[0]; // RACE
  __syncthreads();
  out[threadIdx.x] = words[threadIdx.x ^ 1];
}

struct Settings {
  char tag;
  short distance;
  const u32* mayBeNull;
};

__global__ void onlyForOneArgument(bool isOn, Settings settings, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = 1; // RACE
  KEEP_ORDER();
  if (isOn && settings.mayBeNull == nullptr)
    out[threadIdx.x] = words[threadIdx.x ^ settings.distance]; // RACE
}

template <int Pending>
__device__ __forceinline__ void streamTiles(const u32* in, u32* out) {
  __shared__ u32 tiles[3][128];
  u32 t = threadIdx.x, sum = 0, value = 0;
  for (u32 i = 0; i < 9; ++i) {
    LOAD_TO_LDS(in + i * 128 + t, &tiles[i % 3][waveStart()], 4); // RACE
    asm volatile("s_waitcnt vmcnt(%0)" ::"n"(Pending) : "memory");
    bareBarrier();
    if (i != 0)
      asm volatile("ds_read_b32 %0, %1\ns_waitcnt lgkmcnt(0)" // RACE
                   : "=v"(value)
                   : "v"(ldsAddress(tiles[(i - 1) % 3]) + 4 * (t ^ 64))
                   : "memory");
    sum += value;
  }
  out[t] = sum;
}
__global__ void provenPipeline(const u32* in, u32* out) { streamTiles<1>(in, out); }
__global__ void pipelineWithWeakWait(const u32* in, u32* out) { streamTiles<2>(in, out); }

__device__ __noinline__ void meet() { __syncthreads(); }

// REMARK-DAG: remark: every LDS access of this kernel is checked as it runs, because a function that it calls
__global__ void withCall(const u32* in, u32* out) {
  __shared__ u32 words[128];
  words[threadIdx.x] = in[0];
  meet();
  out[threadIdx.x] = words[threadIdx.x ^ 64];
}

int main() {
  run(provenBoundedAtomics, 128, 3);
  run(provenLengthByWorkgroup, 128, 40);
  run(provenEarlyExit, 128, 2, 512);
  run(partlyScatter).expect(128, [](u32 t) { return t ^ 1; });
  run(lanesStoreAndLeave);
  run(barrierByData, 128, 5);
  run(wavesLoadDifferently);
  run(leavesItsVariable);
  run(dynamicAliases, 128, 1, 512);
  run(lanesLeaveLoopApart);
  run(provenPipeline).expect(128, [](u32 t) { return 8 * ((t ^ 64) + 1) + 28 * 128; });
  run(pipelineWithWeakWait);
  run(withCall);

  Buffers buffers;
  for (dim3 shape : {dim3(128), dim3(64, 2), dim3(128)})
    onlyInOneShape<<<1, shape>>>(buffers.in, buffers.out);
  for (auto [isOn, distance] :
       {std::pair<bool, short>{true, 1}, {false, 64}, {true, 64}, {true, 2}})
    onlyForOneArgument<<<1, 128>>>(isOn, {'x', distance, nullptr}, buffers.out);
}
