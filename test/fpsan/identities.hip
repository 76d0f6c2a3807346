// Two spellings of each computation. An identity's second word says where it holds: in the
// scrambled ring, the algebraic one, both or neither.
// RUN: %hipcc_fpsan=fpsan -O1 %s -o %t.scrambled
// RUN: %hipcc_fpsan=fpsan-algebraic -O0 %s -o %t.algebraic
// RUN: sed -n 's/^  IDENTITY(\([a-zA-Z0-9]*\), \([a-z]*\),.*/\1 \2/p' %s > %t.list
// RUN: while read name rings; do \
// RUN:   for variant in scrambled algebraic; do \
// RUN:     case $rings in both|$variant) status=0;; *) status=1;; esac; \
// RUN:     diff-runs $status %t.$variant,$name,0 %t.$variant,$name,1 --fpsan=$variant || exit 1; \
// RUN:   done; \
// RUN: done < %t.list | FileCheck %s
// CHECK-COUNT-42: ldsrace: {{pass|fail}}

// Where one ring is not enough: the exit status with --fpsan and with --fpsan=algebraic.
// RUN: ln -sf %t.scrambled %t.fpsan && ln -sf %t.algebraic %t.fpsan-algebraic
// RUN: %hipcc_fpsan=fpsan-square -O0 %s -o %t.fpsan-square
// RUN: %hipcc_fpsan=fpsan-small-square -O0 %s -o %t.fpsan-small-square
// RUN: %hipcc_fpsan=fpsan-cyclic -O0 %s -o %t.fpsan-cyclic
// RUN: %hipcc_fpsan=fpsan-record -O0 %s -o %t.fpsan-record
// RUN: %hipcc -O0 -g %s -o %t.real
// RUN: sed -n 's/^  JUDGED(\([a-zA-Z]*\), \(.\), \(.\),.*/\1 \2 \3/p' %s > %t.list
// RUN: while read name scrambled algebraic; do \
// RUN:   echo "case $name"; \
// RUN:   diff-runs $scrambled %t.{mode},$name,0 %t.{mode},$name,1 --fpsan || exit 1; \
// RUN:   diff-runs $algebraic %t.{mode},$name,0 %t.{mode},$name,1 --fpsan=algebraic || exit 1; \
// RUN: done < %t.list | FileCheck %s --check-prefix JUDGED
// JUDGED-LABEL: case fadedTerm
// JUDGED: products hid this in the scrambled ring
// JUDGED-LABEL: case fadedFactor
// JUDGED: products hid this in the scrambled ring
// JUDGED-LABEL: case hiddenByIndex
// JUDGED: agree under FPSan, where comparisons and indices go other ways, but not with real floats
// JUDGED-LABEL: case hiddenByRange
// JUDGED: but not with real floats
// JUDGED-LABEL: case illConditioned
// JUDGED: with real floats too, the programs differ by no more than rounding
// JUDGED-LABEL: case masked
// JUDGED: rely on laws that this ring lacks
// JUDGED-LABEL: case maskedHalves
// JUDGED: may rely on the law exp(-inf) = 0
// JUDGED-LABEL: case logarithm
// JUDGED: may rely on the law log(
// JUDGED-LABEL: case third
// JUDGED: may rely on the law x / 3 = x * (1.0f / 3)
// RUN: diff-runs 1 %t.real,illConditioned,0 %t.real,illConditioned,1 | not grep rounding

// Code without a rule matters only if it runs.
// RUN: diff-runs 3 %t.scrambled,assembly,0 %t.scrambled,assembly,1 --fpsan | FileCheck %s --check-prefix ASSEMBLY
// ASSEMBLY-NOT: mismatch
// ASSEMBLY: incomplete: FPSan has no rule for v_add_f32 in inline assembly at {{.*}}identities.hip:
// RUN: diff-runs 3 %t.algebraic,cube,1 %t.algebraic,cube,1 --fpsan=algebraic | FileCheck %s --check-prefix CUBE
// CUBE: incomplete: FPSan has no rule for llvm.amdgcn.cubeid
// RUN: diff-runs 0 %t.scrambled,cube,0 %t.scrambled,cube,0 --fpsan
#include "Inputs/support.h"

#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

using Half2 = _Float16 __attribute__((ext_vector_type(2)));

__device__ float sumOfWave(const float* values) {
  float sum = 0;
  for (int i = 0; i < 64; ++i)
    sum += values[i];
  return sum;
}

__device__ float butterfly(float value) {
  for (int step = 1; step < 64; step *= 2)
    value += __shfl_xor(value, step);
  return value;
}

__device__ float softmax(const float* values, float own) {
  float most = -INFINITY, sum = 0;
  for (int i = 0; i < 8; ++i)
    most = fmaxf(most, values[i]);
  for (int i = 0; i < 8; ++i)
    sum += expf(values[i] - most);
  return expf(own - most) / sum;
}

__device__ float onlineSoftmax(const float* values, float own) {
  float most = values[0], sum = 1;
  for (int i = 1; i < 8; ++i) {
    float next = values[i] > most ? values[i] : most;
    sum = sum * __expf(most - next) + __expf(values[i] - next);
    most = next;
  }
  return __expf(own - most) * (1 / sum);
}

/// Over the first 9 keys, and all 12 if `mask` hides the others.
__device__ float attention(const float* in, float query, float mask = 0) {
  float scores[12], most = -INFINITY, sum = 0, result = 0;
  int count = mask != 0 ? 12 : 9;
  for (int i = 0; i < count; ++i)
    most = fmaxf(most, scores[i] = i < 9 ? query * in[i] : mask);
  for (int i = 0; i < count; ++i)
    sum += expf(scores[i] - most);
  for (int i = 0; i < count; ++i)
    result += expf(scores[i] - most) / sum * in[64 + i];
  return result;
}

/// Normalises at each step. `slip` is added to one score, and to one value if `slipsValue`.
__device__ float runningAttention(const float* in, float query, float slip = 0,
                                  bool slipsValue = false) {
  float most = -INFINITY, sum = 0, result = 0;
  for (int i = 0; i < 9; ++i) {
    float score = query * in[i] + (i == 3 && !slipsValue ? slip : 0), next = fmaxf(most, score);
    float kept = sum * expf(most - next), weight = expf(score - next);
    sum = kept + weight;
    result = (result * kept + weight * (in[64 + i] + (i == 3 && slipsValue ? slip : 0))) / sum;
    most = next;
  }
  return result;
}

__device__ float recurrence(const float* in, int dropped = -1) {
  float state = 0;
  for (int i = 0; i < 128; ++i)
    state = fmaf(in[i], state, i == dropped ? 0 : in[64 + i]);
  return state;
}

__device__ float product(const float* in, int dropped = -1) {
  float result = 1;
  for (int i = 0; i < 22; ++i)
    result *= i == dropped ? 1 : in[i];
  return result;
}

__device__ float inBin(float x, float weight) {
  int bin = static_cast<int>((x + 2) * 3.3F);
  return bin >= 0 && bin < 16 ? weight : 0;
}

__device__ float tiles(const float* values, int count) {
  float sum = 0;
  for (int tile = 0; tile < ceil(count / 16.0); ++tile)
    sum += values[tile];
  return sum + values[static_cast<int>(sqrtf(count))];
}

__device__ float sine(float x) {
  float sin = 0, cos = 0;
  sincosf(x, &sin, &cos);
  return sin - cos;
}

__device__ float addInAssembly(float a, float b) {
  asm("v_add_f32 %0, %0, %1" : "+v"(a) : "v"(b));
  return a;
}

__device__ float moveInAssembly(float a) {
  asm("v_mov_b32 %0, %0" : "+v"(a));
  return a;
}

#define COMPUTATION(name, first, second)                                                           \
  if (std::strcmp(words[1], #name) == 0)                                                           \
  compute<<<1, 64>>>(in, out, words[2][0] == '1',                                                  \
                     [](bool isSecond, [[maybe_unused]] const float* in, [[maybe_unused]] float a, \
                        [[maybe_unused]] float b, [[maybe_unused]] float c) __device__ -> float {  \
                       if (isSecond)                                                               \
                         return second;                                                            \
                       return first;                                                               \
                     })
#define JUDGED(name, scrambled, algebraic, first, second) COMPUTATION(name, first, second)
#define IDENTITY(name, rings, first, second) COMPUTATION(name, first, second)

template <typename Function>
__global__ void compute(const float* in, float* out, bool isSecond, Function function) {
  int i = threadIdx.x;
  out[i] = function(isSecond, in, in[i], in[64 + i], in[128 + i]);
}

int main(int, char** words) {
  float *in = randomBits<float>(192), *out = zeros<float>(64);
  // clang-format off
  IDENTITY(distribution, both, (a + b) * c, fmaf(a, c, __fmul_rn(b, c)));
  IDENTITY(copy, both, a, moveInAssembly(a * 1 + 0));
  IDENTITY(division, both, a / c + b / c, __fdividef(a + b, c));
  IDENTITY(roots, both, 1 / sqrtf(a), rsqrtf(a));
  IDENTITY(powers, both, a * a + b * b * b, powf(a, 2) + __builtin_powif(b, 3));
  IDENTITY(doubles, both, a * b + tanhf(c), double{a} * b + tanhf(c));
  IDENTITY(wave, both, sumOfWave(in), butterfly(a));
  IDENTITY(median, both, fminf(fmaxf(a * b, -1), 1), __builtin_amdgcn_fmed3f(a * b, 1, -1));
  IDENTITY(sincos, both, sinf(a) - __cosf(a), sine(a));
  IDENTITY(dot, both, float(_Float16(a)) * float(_Float16(b)) + c, __builtin_amdgcn_fdot2((Half2{_Float16(a), 0}), (Half2{_Float16(b), 1}), c, false));
  IDENTITY(bf16, both, float(__bf16(a * b)), hip_bfloat16(b * a));
  IDENTITY(counting, both, in[0] + in[1] + in[2] + in[6], tiles(in, blockDim.x - 27));
  IDENTITY(softmax, scrambled, softmax(in, a), onlineSoftmax(in, a));
  IDENTITY(halves, scrambled, __half(a * b + c), __hfma(a, b, c));
  IDENTITY(doubling, algebraic, a + a, ldexpf(a, 2) * 0.5F);
  IDENTITY(cancelling, algebraic, a, a * b / b);
  IDENTITY(functions, neither, logf(a), log2f(a));
  IDENTITY(operands, neither, powf(a, b), powf(b, a));
  IDENTITY(extremes, neither, fmaxf(a, b), fminf(a, b));
  IDENTITY(rounding, neither, floorf(a * b), ceilf(a * b));
  IDENTITY(integers, neither, int(in[0] * in[1]), int(in[0] * in[2]));
  JUDGED(fadedTerm, 1, 1, recurrence(in), recurrence(in, 3));
  JUDGED(fadedBesideExp, 1, 1, recurrence(in) * expf(a), recurrence(in, 3) * expf(a));
  JUDGED(fadedFactor, 1, 1, _Float16(product(in)), _Float16(product(in, 3)));
  JUDGED(unfaded, 0, 3, _Float16(recurrence(in) * expf(a + b)), _Float16(recurrence(in)) * _Float16(expf(a) * expf(b)));
  JUDGED(respelled, 3, 1, fmaxf(a, b) * c, fmaxf(a + in[0] * 0, b) * c);
  JUDGED(hiddenByIndex, 1, 1, inBin(a, b), inBin(a, -b));
  JUDGED(hiddenByRange, 1, 1, a * b > 0.7F && a * b < 0.9F ? c : 0, a * b > 0.7F && a * b < 0.9F ? -c : 0);
  JUDGED(illConditioned, 0, 0, fmaxf(a * 1e8F + b + c - a * 1e8F, -3), fmaxf(b + c, -3));
  JUDGED(hiddenAndIllConditioned, 1, 1, inBin(a, 1e4F + b - 1e4F), inBin(a, b * 1.1F));
  JUDGED(masked, 0, 0, attention(in, a), attention(in, a, -INFINITY));
  JUDGED(finiteMask, 0, 0, attention(in, a, -1e30F), runningAttention(in, a));
  JUDGED(runningMean, 0, 0, (a + b + c) / 3, (a + b) / 2 + (c - (a + b) / 2) / 3);
  JUDGED(slippedScore, 1, 1, attention(in, a, -INFINITY), runningAttention(in, a, 1e-7F));
  JUDGED(maskedHalves, 3, 3, _Float16(attention(in, a, -INFINITY)), _Float16(runningAttention(in, a)));
  JUDGED(slippedHalfScore, 1, 1, _Float16(attention(in, a)), _Float16(runningAttention(in, a, 1e-4F)));
  JUDGED(slippedHalfValue, 1, 1, _Float16(attention(in, a)), _Float16(runningAttention(in, a, 1e-7F, true)));
  JUDGED(logarithm, 3, 3, logf(expf(a) + expf(b)), a + logf(1 + expf(b - a)));
  JUDGED(third, 3, 3, a / 3 + b, a * (1.0F / 3) + b);
  JUDGED(otherThird, 1, 1, a / 3 + b, a * (1.0F / 3) - b);
  COMPUTATION(assembly, a + b, addInAssembly(a, b));
  COMPUTATION(cube, a, __builtin_amdgcn_cubeid(a, b, c));
  // clang-format on
}
