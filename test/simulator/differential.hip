// Random integer, float and vector programs give the same results on the host and on the simulator.
// Each runs with different inputs in every lane, which takes vector instructions, and with the same
// inputs in all, which takes scalar ones.
//
// RUN: mkdir -p %t.d
// DEFINE: %{generate} = python3 %S/Inputs/random_programs.py > %t.d/functions.inc
// DEFINE: %{compile} = %hipcc -std=c++20 -fwrapv -ffp-contract=off -w -I%t.d %s -o %t
// RUN: %{generate} 1 32
// RUN: %{compile} -O2
// RUN: %on_simulator %t | FileCheck %s
// RUN: %{generate} 2 4
// RUN: %{compile} -O0
// RUN: %on_simulator %t | FileCheck %s
//
// CHECK: {{^[1-9][0-9]+}} compared, 0 wrong
#include "Inputs/support.h"

#include <limits>
#include <random>
#include <type_traits>
#include <utility>

template <class T>
constexpr bool isFloat = std::is_floating_point_v<T> || std::is_same_v<T, f16>;
template <class T>
constexpr bool isVector = !std::is_integral_v<T> && !isFloat<T>;
template <class T>
constexpr int bitsIn = 8 * sizeof(T);
template <class T>
using BitsOf =
    std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>;

/// Half of the floats are small numbers, so that not everything overflows.
template <class T>
SHARED T fromBits(const u64* input) {
  if constexpr (isVector<T>) {
    T vector{};
    for (int index = 0; index < __builtin_vectorelements(T); ++index)
      vector[index] = fromBits<std::remove_cvref_t<decltype(vector[0])>>(input + 3 * index);
    return vector;
  } else if constexpr (isFloat<T>) {
    const T any = __builtin_bit_cast(T, static_cast<BitsOf<T>>(*input));
    return *input & 1 << 7 ? T(i16(*input >> 8) / 64.0F) : any == any ? any : T(__builtin_nanf(""));
  } else {
    return static_cast<T>(*input);
  }
}

/// Which NaN an operation returns is not defined.
template <class T>
SHARED void mix(u64& hash, T value) {
  if constexpr (isVector<T>)
    for (int index = 0; index < __builtin_vectorelements(T); ++index)
      mix(hash, value[index]);
  else if constexpr (isFloat<T>)
    mix(hash, value == value ? __builtin_bit_cast(BitsOf<T>, value) : 1);
  else
    hash = (hash << 7 | hash >> 57) + value;
}

template <class To, class From>
SHARED To convert(From value) {
  if constexpr (isFloat<From> && !isFloat<To>) {
    const bool fits = f64(value) > f64(std::numeric_limits<To>::min()) &&
                      f64(value) < f64(std::numeric_limits<To>::max());
    return fits ? To(value) : 0;
  } else if constexpr (std::is_same_v<To, f16>) {
    // Compilers differ in whether they round once or twice.
    f32 single = value;
    asm("" : "+v"(single));
    return single;
  } else {
    return To(value);
  }
}

template <class T>
SHARED void exchange(T& a, T& b) {
  const T old = a;
  a = b + 1;
  b = old;
}

// Adding zero hides which of two zeros was chosen.
#define TEMPLATE                                                                                   \
  template <class T,                                                                               \
            class U = std::make_unsigned_t<std::conditional_t<std::is_integral_v<T>, T, int>>>     \
  SHARED T
// clang-format off
TEMPLATE smaller(T a, T b) { return T(__builtin_elementwise_min(a, b) + T(0)); }
TEMPLATE larger(T a, T b) { return T(__builtin_elementwise_max(a, b) + T(0)); }
TEMPLATE addSaturating(T a, T b) { return __builtin_elementwise_add_sat(a, b); }
TEMPLATE subtractSaturating(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }
TEMPLATE divide(T a, T b) { return b == 0 || b == T(-1) ? a : T(a / b); }
TEMPLATE modulo(T a, T b) { return b == 0 || b == T(-1) ? a : T(a % b); }
TEMPLATE multiplyHigh(T a, T b) { return static_cast<unsigned __int128>(a) * b >> bitsIn<T>; }
TEMPLATE rotate(T a, T b) { return u64(U(a)) << (b & (bitsIn<T> - 1)) | U(a) >> (-b & (bitsIn<T> - 1)); }
TEMPLATE countOnes(T a) { return __builtin_popcountg(U(a)); }
TEMPLATE countTrailing(T a) { return __builtin_ctzg(U(a), bitsIn<T>); }
TEMPLATE reverseBits(T a) { return __builtin_bitreverse64(a) >> (64 - bitsIn<T>); }
TEMPLATE reverseBytes(T a) { return __builtin_bswap64(a) >> (64 - bitsIn<T>); }
TEMPLATE absolute(T a) { return __builtin_elementwise_abs(a); }
TEMPLATE fused(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
TEMPLATE root(T a) { return sizeof(T) == 8 ? T(__builtin_sqrt(a)) : T(__builtin_sqrtf(a)); }
TEMPLATE scale(T a, int n) { return sizeof(T) == 8 ? T(__builtin_ldexp(a, 9 * n)) : T(__builtin_ldexpf(a, n)); }
TEMPLATE mantissa(T a) { int n; return sizeof(T) == 8 ? T(__builtin_frexp(a, &n)) : T(__builtin_frexpf(a, &n)); }
TEMPLATE withSignOf(T a, T b) { return b == b ? __builtin_elementwise_copysign(a, b) : a; }
// LLVM 22 miscompiles this for gfx950 in 64 bits, and the next with -1 in fewer than 32.
TEMPLATE multiplyAdd24(T a, T b, T c) { return sizeof(T) == 8 ? c : T((a & 0xffffff) * (b & 0xffffff) + c); }
TEMPLATE countLeading(T a) { return __builtin_clzg(U(a), sizeof(T) < 4 ? bitsIn<T> : -1); }
// clang-format on

template <int number>
SHARED u64 run(const u64* input);
#if __has_include("functions.inc")
#include "functions.inc"
#else
constexpr int functionCount = 0;
#endif

constexpr int caseCount = 1024;
constexpr int inputsPerCase = 32;

template <int number>
__global__ void perLane(const u64* __restrict__ inputs, u64* __restrict__ hashes) {
  const u32 index = blockIdx.x * blockDim.x + threadIdx.x;
  hashes[index] = run<number>(inputs + index * inputsPerCase);
}

template <int number>
__global__ void perWave(const u64* __restrict__ inputs, u64* __restrict__ hashes) {
  hashes[blockIdx.x] = run<number>(inputs + blockIdx.x * inputsPerCase);
}

int main() {
  const auto inputs = sharedArray<u64>(caseCount * inputsPerCase);
  const auto hashes = sharedArray<u64>(2 * caseCount);
  std::mt19937_64 random; // NOLINT(bugprone-random-generator-seed)
  for (u64& input : inputs) {
    const u64 bits = random();
    const u64 edges[] = {bits,
                         bits,
                         bits,
                         bits >> random() % 64,
                         ~(bits >> random() % 64),
                         u64{1} << bits % 64,
                         bits % 5 - 2};
    input = edges[random() % std::size(edges)];
  }

  Tally tally;
  auto test = [&]<int number> {
    perLane<number><<<caseCount / 128, 128>>>(inputs.data(), hashes.data());
    perWave<number><<<caseCount, 64>>>(inputs.data(), hashes.data() + caseCount);
    finishKernels();
    for (int index = 0; index < caseCount; ++index) {
      const u64 expected = run<number>(&inputs[index * inputsPerCase]);
      tally.expect(hashes[index] == expected, "function %d, case %d, per lane", number, index);
      tally.expect(hashes[caseCount + index] == expected, "function %d, case %d, per wave", number,
                   index);
    }
  };
  [&]<int... number>(std::integer_sequence<int, number...>) {
    (test.template operator()<number>(), ...);
  }(std::make_integer_sequence<int, functionCount>());
}
