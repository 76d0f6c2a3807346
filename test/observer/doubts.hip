// Flags, locks and dropped values are not races, and none of them excuses a missing barrier. There
// are no line tables, so the machine code alone decides.
//
// RUN: %hipcc -O2 %s -o %t.exe
// RUN: for seed in 1 2 3; do export LDSRACE_SIM_AVX512=$((seed & 1)); \
// RUN:   exits 1 %run --seed $seed --report %t.json -- %t.exe 2>/dev/null && \
// RUN:   %S/Inputs/verdicts.py %t.json | FileCheck %s --match-full-lines || exit 1; done
#include "../races/Inputs/harness.h"

constexpr int relaxed = __ATOMIC_RELAXED, acquire = __ATOMIC_ACQUIRE, release = __ATOMIC_RELEASE;
constexpr int workgroup = __HIP_MEMORY_SCOPE_WORKGROUP;

#define KERNEL(name) extern "C" __global__ void name(const u32* in, u32* out)
#define SET_UP                                                                                     \
  __shared__ u32 data[128], word;                                                                  \
  u32 t = threadIdx.x;                                                                             \
  data[t] = in[t];                                                                                 \
  if (t == 0)                                                                                      \
    word = in[0] - 1;                                                                              \
  __syncthreads()

__device__ __forceinline__ void await(u32* flag) {
  while (__hip_atomic_load(flag, acquire, workgroup) == 0) {
  }
}

__device__ __forceinline__ void raise(u32* flag) {
  if (threadIdx.x == 0)
    __hip_atomic_store(flag, 1U, release, workgroup);
}

__device__ __forceinline__ void handOff(u32* data, u32* flag, u32* out) {
  if (u32 t = threadIdx.x; t < 64) {
    data[t] = t;
    raise(flag);
  } else {
    await(flag);
    out[t] = data[t - 64];
  }
}

// CHECK-DAG: flagInLds: lds_possible_race
KERNEL(flagInLds) {
  SET_UP;
  handOff(data, &word, out);
}

// CHECK-DAG: flagInGlobalMemory: lds_possible_race
KERNEL(flagInGlobalMemory) {
  SET_UP;
  handOff(data, out + 999, out);
}

// CHECK-DAG: flagTestedOnce: lds_possible_race
KERNEL(flagTestedOnce) {
  SET_UP;
  if (t < 64) {
    data[t] = t;
    raise(&word);
  } else if (__hip_atomic_load(&word, acquire, workgroup) != 0) {
    out[t] = data[t - 64];
  }
}

// CHECK-DAG: storeAfterFlag: lds_possible_race lds_race
KERNEL(storeAfterFlag) {
  SET_UP;
  if (t < 64) {
    raise(&word);
    data[t] = t;
  } else {
    await(&word);
    out[t] = data[t - 64];
  }
}

template <bool StraysOutside>
__device__ void addUnderLock(u32* data, u32* lock) {
  for (bool done = threadIdx.x % 64 != 0; !done;) {
    if (atomicCAS(lock, 0U, 1U) == 0) {
      __threadfence_block();
      data[0] += threadIdx.x;
      __hip_atomic_store(lock, 0U, release, workgroup);
      done = true;
    }
  }
  if (StraysOutside)
    data[1] = 7;
  __syncthreads();
}

// CHECK-DAG: lock: lds_possible_race
KERNEL(lock) {
  SET_UP;
  addUnderLock<false>(data, &word);
  out[t] = data[t];
}

// CHECK-DAG: storeOutsideLock: lds_possible_race lds_race
KERNEL(storeOutsideLock) {
  SET_UP;
  addUnderLock<true>(data, &word);
  out[t] = data[t];
}

// CHECK-DAG: lastToArrive: lds_possible_race
KERNEL(lastToArrive) {
  SET_UP;
  data[t] = t;
  if (t % 64 == 0 && __hip_atomic_fetch_add(&word, 1U, __ATOMIC_ACQ_REL, workgroup) == 1)
    out[0] = data[t ^ 64];
}

// The compiler makes a plain read and a compare-and-swap loop of this.
// CHECK-DAG: expandedAtomic: lds_possible_race
KERNEL(expandedAtomic) {
  SET_UP;
  __hip_atomic_fetch_add(reinterpret_cast<unsigned short*>(data) + t % 8, 1, relaxed, workgroup);
  __syncthreads();
  out[t] = data[t];
}

// CHECK-DAG: counterClearedLate: lds_race
KERNEL(counterClearedLate) {
  SET_UP;
  if (t == 0)
    word = 5;
  KEEP_ORDER();
  out[atomicAdd(&word, 1) % 128] = t;
}

// CHECK-DAG: conditionWithoutBarrier: lds_race
KERNEL(conditionWithoutBarrier) {
  SET_UP;
  if (t == 0)
    word = in[1];
  KEEP_ORDER();
  if (word != 7 && t % 2 == 0)
    out[t] = 1;
}

// CHECK-DAG: searchWithoutBarrier: lds_race
KERNEL(searchWithoutBarrier) {
  SET_UP;
  data[t] = in[t] + 1;
  KEEP_ORDER();
  u32 index = 0;
  while (data[index] < 100)
    ++index;
  out[t] = index;
}

/// Wave 0 changes `word`, and the first `Readers` threads use it. LLVM loads it in all threads.
template <u32 Readers, bool OnlyCompares>
__device__ void guardedRead(const u32* in, u32* out) {
  SET_UP;
  if (t == 0)
    word = in[3];
  KEEP_ORDER();
  u32 value = data[t];
  if (t < Readers && (!OnlyCompares || word > 2))
    value += OnlyCompares ? 1 : word;
  __syncthreads();
  out[t] = value;
}

// CHECK-DAG: speculated: lds_possible_race
KERNEL(speculated) { guardedRead<64, false>(in, out); }
// CHECK-DAG: speculatedAndUsedByOneLane: lds_race
KERNEL(speculatedAndUsedByOneLane) { guardedRead<65, false>(in, out); }
// CHECK-DAG: speculatedCondition: lds_possible_race
KERNEL(speculatedCondition) { guardedRead<64, true>(in, out); }
// CHECK-DAG: speculatedConditionOfOneLane: lds_race
KERNEL(speculatedConditionOfOneLane) { guardedRead<65, true>(in, out); }

// The source reads the word in every thread, which is a race. The machine code is that of
// `speculated`, so neither may pass.
// CHECK-DAG: readAndDropped: lds_possible_race
KERNEL(readAndDropped) {
  SET_UP;
  if (t == 0)
    word = in[3];
  KEEP_ORDER();
  u32 value = data[t], read = word;
  __syncthreads();
  out[t] = value + (t < 64 ? read : 0);
}

template <bool Shuffles>
__device__ void readOneTooMany(const u32* in, u32* out) {
  SET_UP;
  data[t] = t;
  KEEP_ORDER();
  u32 value = data[(t + 1) % 128];
  asm volatile("" : "+v"(value));
  if (Shuffles)
    value = __builtin_amdgcn_update_dpp(0U, value, /*wave_rol:1*/ 0x134, 15, 15, false);
  out[t] = t % 64 == 63 ? 0 : value;
}

// CHECK-DAG: droppedByOneLane: lds_possible_race
KERNEL(droppedByOneLane) { readOneTooMany<false>(in, out); }
// CHECK-DAG: passedToAnotherLane: lds_race
KERNEL(passedToAnotherLane) { readOneTooMany<true>(in, out); }

int main() {
  for (auto* kernel :
       {flagInLds, flagInGlobalMemory, flagTestedOnce, storeAfterFlag, lock, storeOutsideLock,
        lastToArrive, expandedAtomic, counterClearedLate, conditionWithoutBarrier,
        searchWithoutBarrier, speculated, speculatedAndUsedByOneLane, speculatedCondition,
        speculatedConditionOfOneLane, readAndDropped, droppedByOneLane, passedToAnotherLane})
    run(kernel);
}
