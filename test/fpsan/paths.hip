// Faults that one ring alone would miss, and that real floats show only within rounding. Each case
// has a reference, an honest twin that must agree with it, and a faulty one. The numbers are the exit
// statuses of the faulty one with --fpsan and with --fpsan=algebraic.
// RUN: for mode in fpsan fpsan-algebraic fpsan-square fpsan-small-square fpsan-cyclic fpsan-record; do \
// RUN:   %hipcc_fpsan=$mode -O0 -g %s -o %t.$mode || exit 1; \
// RUN: done
// RUN: %hipcc -O0 -g %s -o %t.real
// RUN: sed -n 's/^ *CASE(\([a-zA-Z0-9]*\), \(.\), \(.\).*/\1 \2 \3/p' %s > %t.list
// RUN: while read name scrambled algebraic; do \
// RUN:   echo "case $name"; \
// RUN:   for pair in scrambled,$scrambled algebraic,$algebraic; do \
// RUN:     [ ${pair#*,} = _ ] && continue; \
// RUN:     diff-runs 0 %t.{mode},$name,0 %t.{mode},$name,1 --fpsan=${pair%%,*} || exit 1; \
// RUN:     diff-runs ${pair#*,} %t.{mode},$name,0 %t.{mode},$name,2 --fpsan=${pair%%,*} || exit 1; \
// RUN:   done; \
// RUN: done < %t.list | FileCheck %s
// CHECK-LABEL: case relu
// CHECK: shows only where comparisons go the ways that they go with real floats
// CHECK-LABEL: case tipped
// CHECK: rounding tipped some comparisons, and the programs agree whichever way those go
// CHECK: perhaps only because rounding tipped a comparison
// CHECK-LABEL: case tied
// CHECK: rounding tipped some comparisons
// CHECK-LABEL: case signShift
// CHECK: take a float's bits apart
// CHECK-LABEL: case secondOrder
// CHECK: sees only the first order of exp

// No ring can be made to follow these.
// RUN: diff-runs 3 %t.{mode},storedBits,0 %t.{mode},storedBits,2 --fpsan | FileCheck %s --check-prefix OTHER
// RUN: diff-runs 3 %t.{mode},waveBits,0 %t.{mode},waveBits,2 --fpsan | FileCheck %s --check-prefix OTHER
// RUN: diff-runs 3 %t.{mode},hostLaunches,0 %t.{mode},hostLaunches,2 --fpsan | FileCheck %s --check-prefix OTHER
// RUN: diff-runs 3 %t.{mode},hostChooses,0 %t.{mode},hostChooses,2 --fpsan | FileCheck %s --check-prefix OTHER
// OTHER: it does not take the path that it takes with real floats
// RUN: for name in volatileBits atomicLoad gateOfBits; do \
// RUN:   diff-runs 3 %t.{mode},$name,0 %t.{mode},$name,2 --fpsan | FileCheck %s --check-prefix OTHER || exit 1; \
// RUN: done
// Neither waiting for a flag nor printing a float is a choice.
// RUN: diff-runs 0 %t.{mode},waits,0 %t.{mode},waits,1 --fpsan
// RUN: diff-runs 0 %t.{mode},prints,0 %t.{mode},prints,1 --fpsan
// RUN: diff-runs 3 %t.{mode},prints,0 %t.{mode},prints,2 --fpsan | grep "a kernel prints"

// The host lets the fault through only if it sees real results, or with a third word, always.
// RUN: for name in hostFloat hostPointer hostStore hostUpload hostCopy; do \
// RUN:   diff-runs 3 %t.{mode},$name,0 %t.{mode},$name,2 --fpsan | FileCheck %s --check-prefix HOST || exit 1; \
// RUN:   diff-runs 0 %t.{mode},$name,0,always %t.{mode},$name,1,always --fpsan || exit 1; \
// RUN: done
// RUN: diff-runs 3 %t.{mode},hostFill,0 %t.{mode},hostFill,2 --fpsan | grep "through a graph"
// HOST: what the host gives the kernels depends on their results

// The host's own check fails under FPSan, before it copies a result that then looks like scratch.
// RUN: diff-runs 0 %t.{mode},givesUp,0 %t.{mode},givesUp,1 --fpsan
// RUN: diff-runs 3 %t.{mode},givesUp,0 %t.{mode},givesUp,2 --fpsan | FileCheck %s --check-prefix OTHER

// RUN: diff-runs 0 %t.{mode},storedIndex,0 %t.{mode},storedIndex,1 --fpsan
// RUN: diff-runs 3 %t.{mode},nested,0 %t.{mode},nested,2 --fpsan | FileCheck %s --check-prefix NESTED
// NESTED: an exp whose result goes to another exp
#include "Inputs/support.h"

#include <hip/hip_bf16.h>

#include <cmath>

enum Way { Reference, Honest, Faulty };
constexpr int threads = 128;

struct Inputs {
  const float* in;
  float* out;
  float a, b, c;
  Way way;

  /// In another order for all but the reference. The faulty one is off, by less than rounding.
  __device__ float sum(bool slips = true) const {
    if (way == Reference)
      return a + b + c;
    return c + b + a + (way == Faulty && slips ? c * 1e-9F : 0);
  }

  __device__ float rowMaximum(bool slips) const {
    __shared__ float row[threads];
    row[threadIdx.x] = sum(slips);
    __syncthreads();
    float most = -INFINITY;
    for (int i = 0; i < threads; ++i)
      most = fmaxf(most, row[way == Reference ? i : threads - 1 - i]);
    return most;
  }

  /// Only the reference masks, so the first ring lacks a law.
  __device__ float weight(float score) const {
    return expf(score) / (expf(a) + expf(b) + (way == Reference ? expf(c - INFINITY) : 0));
  }

  /// As flash attention first did it, with a division at each step.
  __device__ float runningMean(int count, bool slips) const {
    float total = 0, result = 0;
    for (int i = 0; i < count; ++i) {
      float next = expf(a * in[i]);
      result = way == Reference ? result + next * in[threads + i]
                                : (result * total + next * in[threads + i]) / (total + next);
      total += next;
    }
    if (way == Reference)
      return result / total;
    return result + (slips && way == Faulty ? (expf(a) - 1) * (expf(b) - 1) * 1e-9F : 0);
  }

  /// Only the reference narrows it.
  __device__ float score(bool slips = true) const {
    return way == Reference ? float(_Float16(sum())) : sum(slips);
  }

  /// The scrambled ring forgets the first term.
  __device__ float faded(float first) const {
    for (int i = 0; i < 2 * threads; ++i)
      first = fmaf(in[i] * 0.5F, first, b);
    return first;
  }
};

__device__ float narrowed(float x) {
  uint32_t bits = __float_as_uint(x);
  if ((bits & 0x7fffffff) > 0x7f800000)
    return NAN;
  return __uint_as_float((bits + 0x7fff + (bits >> 16 & 1)) >> 16 << 16);
}

template <typename Function>
__global__ void compute(const float* in, float* out, Way way, Function function) {
  int i = threadIdx.x;
  out[i] = function({in, out, in[i], in[threads + i], in[2 * threads + i], way});
}

__global__ void scale(const float* in, float* out, Way way, float factor, const float* other) {
  int i = threadIdx.x;
  out[i] =
      Inputs{in, out, in[i], in[threads + i], in[2 * threads + i], way}.sum() * factor * *other;
}

#define RUN(...)                                                                                   \
  compute<<<1, threads>>>(in, out, way, [] __device__(const Inputs& x) -> float {                  \
    [[maybe_unused]] float a = x.a, b = x.b, c = x.c;                                              \
    [[maybe_unused]] int i = threadIdx.x;                                                          \
    __VA_ARGS__;                                                                                   \
  })
#define CASE(name, scrambled, algebraic, ...)                                                      \
  if (std::strcmp(words[1], #name) == 0)                                                           \
  RUN(__VA_ARGS__)

__device__ int greatestBits;
extern "C" __device__ int __ockl_wfred_max_i32(int); // NOLINT(*-reserved-identifier, *-naming)

int main(int wordCount, char** words) {
  float *in = randomBits<float>(3 * threads), *out = zeros<float>(threads);
  auto way = Way(words[2][0] - '0');
  // The real maximum of the sums, which is positive.
  in[5] = 1.99F, in[threads + 5] = 1.97F, in[2 * threads + 5] = 1.93F;
  // clang-format off
  CASE(range, 1, 1, return a * b > 0.7F && a * b < 0.9F ? x.sum() : 0);
  CASE(relu, 1, 1, return fmaxf(x.sum(i == 27) * c + 12, 0));
  CASE(clamp, 1, _, float y = x.sum(i == 3) + 6; return y < 0 ? 0 : y > 12 ? 12 : y);
  CASE(halfRelu, 1, _, return __hmax(__hip_bfloat16(x.sum(i == 30) + 6), __hip_bfloat16(0.0F)));
  CASE(maximum, 1, 1, return x.rowMaximum(i == 5));
  CASE(atomicMaximum, 1, _, __hip_atomic_fetch_max(x.out, x.sum(i == 5), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); __syncthreads(); return *x.out);
  CASE(magnitude, 1, _, float y = (a + 2) * 1e-9F; return b + (x.way == Faulty && i == 1 ? -y : fabsf(y)));
  CASE(index, 1, _, return int(a * b * 4) == 3 ? x.sum() : 0);
  CASE(tipped, 3, _, float y = x.way == Reference ? a * 1e8F + b - a * 1e8F : b + a - a; return y < 0 ? 0 : y > 99 ? 99 : y * (a * b > 0.7F && a * b < 0.9F ? x.sum() : 0));
  CASE(tied, 1, _, float y = c * 1e-9F + 1 - 1; return (x.way == Reference ? fmaxf(y, 0) : y > 0 ? y : 0) + (a * b > 0.7F && a * b < 0.9F ? x.sum() : 0));
  CASE(bitRange, 1, 1, return __float_as_uint(a * b) >> 20 == 0x3f4 ? x.sum() : 0);
  CASE(largeBehindBits, 1, _, return __float_as_uint(a * b) >> 20 == 0x3f4 && x.way == Faulty ? c : b);
  CASE(signShift, 3, _, int y = __float_as_int(x.sum(i == 27) * c + 12); return __int_as_float(y & ~(y >> 31)));
  CASE(atomicBits, 1, _, atomicMax(&greatestBits, __float_as_int(x.sum(i == 5))); __syncthreads(); return __int_as_float(greatestBits));
  CASE(shifts, 1, _, return narrowed(x.sum()));
  CASE(secondOrder, 1, _, return x.weight(a) + (x.way == Faulty ? (expf(a) - 1) * (expf(b) - 1) * 1e-9F : 0));
  CASE(running, 1, _, return x.runningMean(threads, i == 5));
  CASE(fadedCosine, 1, _, return x.faded(cosf(x.sum())));
  CASE(fadedInHalves, 1, _, return _Float16(x.faded(expf(x.sum()))));
  CASE(narrowedScore, 3, _, float score = x.way == Reference ? float(_Float16(x.sum())) : x.sum(); return _Float16(expf(score) * b));
  CASE(fadedNest, 3, _, return x.faded(expf(expf(x.sum()))));
  CASE(fadedNestOfSines, 3, _, return x.faded(sinf(cosf(x.sum()))));
  CASE(fadedNarrowedScore, 3, _, return _Float16(x.faded(expf(x.score(i == 5)))));
  CASE(fadedNarrowedScores, 3, _, return _Float16(x.faded(x.way == Reference ? expf(x.score()) * expf(b) : expf(x.score(i == 5) + b))));
  CASE(noInverse, 3, _, return _Float16(x.faded(expf(x.sum(i == 5) / 997))));
  CASE(doubling, 1, _, float y = x.way == Faulty ? a : b; for (int k = 0; k < 32; ++k) y += y; return y + c);
  CASE(smallPrime, _, 1, return _Float16(a) + _Float16(x.way == Faulty ? 4091 * 0x1p-24F : 0) * _Float16(b));
  // clang-format on

  auto is = [&](const char* name) { return std::strcmp(words[1], name) == 0; };
  if (is("nested"))
    RUN(return x.weight(expf(x.sum())));
  if (is("storedBits"))
    RUN(x.out[i] = a * b; return *reinterpret_cast<int*>(&x.out[i]) >> 20 == 0x3f4 ? x.sum() : 0);
  if (is("waveBits"))
    RUN(return __int_as_float(__ockl_wfred_max_i32(__float_as_int(x.sum(i == 5)))));
  // clang-format off
  if (is("volatileBits"))
    RUN(float y = x.sum(); x.out[i] = a * b; return *reinterpret_cast<volatile int*>(&x.out[i]) >> 20 == 0x3f4 ? y : 0);
  if (is("atomicLoad"))
    RUN(float y = x.sum(); x.out[i] = a * b; return atomicOr(reinterpret_cast<int*>(&x.out[i]), 0) >> 20 == 0x3f4 ? y : 0);
  if (is("gateOfBits"))
    RUN(uint32_t gate = 1 / ((__float_as_uint(a * b) >> 20 ^ 0x3f4) + 1); return static_cast<float>(gate) * x.sum());
  if (is("waits"))
    RUN(if (i == 64) atomicExch(&greatestBits, x.faded(a) != 5); while (i < 64 && atomicAdd(&greatestBits, 0) == 0) {} return x.sum());
  // clang-format on
  if (is("prints"))
    RUN(if (i == 3) printf("%f\n", x.sum()); return b);
  if (is("storedIndex"))
    RUN(return x.in[reinterpret_cast<const uint32_t*>(x.in)[i] % threads] * x.sum());
  if (is("givesUp")) {
    float *sums = nullptr, first = 0;
    hipMalloc(&sums, threads * sizeof first);
    scale<<<1, threads>>>(in, sums, way, 1, in);
    compute<<<1, threads>>>(
        in, out, way, [sums] __device__(const Inputs& x) { return x.a * x.b * (sums != nullptr); });
    hipDeviceSynchronize();
    return !(std::abs(out[5] - 1.99F * 1.97F) < 1e-3F) ||
           hipMemcpy(&first, sums, sizeof first, hipMemcpyDeviceToHost) != hipSuccess;
  }
  if (std::strncmp(words[1], "host", 4) == 0) {
    RUN(return a * b);
    hipDeviceSynchronize();
    bool isNear = std::abs(out[5] - 1.99F * 1.97F) < 1e-3F || wordCount > 3;
    if (is("hostLaunches") || is("hostChooses")) {
      way = isNear ? way : Reference;
      if (isNear || is("hostChooses"))
        RUN(return x.sum());
      return 0;
    }
    float *gates = zeros<float>(2), gate = isNear ? 1 : 0, *chosen = nullptr;
    gates[1] = 1;
    if (is("hostStore"))
      gates[1] = gate;
    hipMalloc(&chosen, sizeof gate);
    hipMemcpy(chosen, is("hostUpload") ? &gate : &gates[isNear || !is("hostCopy")], sizeof gate,
              hipMemcpyDefault);
    if (is("hostFill")) {
      hipGraph_t graph = nullptr;
      hipGraphExec_t executable = nullptr;
      hipStreamBeginCapture(hipStreamPerThread, hipStreamCaptureModeGlobal);
      hipMemsetAsync(chosen, isNear ? 0x3f : 0, sizeof gate, hipStreamPerThread);
      scale<<<1, threads, 0, hipStreamPerThread>>>(in, out, way, 1, chosen);
      hipStreamEndCapture(hipStreamPerThread, &graph);
      hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0);
      return hipGraphLaunch(executable, nullptr);
    }
    scale<<<1, threads>>>(in, out, way, is("hostFloat") ? gate : 1,
                          is("hostPointer") ? &gates[isNear] : chosen);
  }
}
