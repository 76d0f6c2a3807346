// HIP's math library, which leans on the transcendental, scaling and class instructions, is as
// accurate on the simulator as its documentation says. Division and square roots are exact.
//
// RUN: %hipcc -std=c++20 -O2 %s -o %t && %on_simulator %t | FileCheck %s
// CHECK: {{^[1-9][0-9]+}} compared, 0 wrong
#include "Inputs/support.h"

#include <bit>
#include <cmath>
#include <limits>
#include <random>

constexpr int caseCount = 4096;

template <class T, class Function>
__global__ void apply(const T* x, const T* y, T* results, Function function) {
  const u32 index = blockIdx.x * blockDim.x + threadIdx.x;
  results[index] = function(x[index], y[index]);
}

template <class T>
class Tester {
  using Limits = std::numeric_limits<T>;

public:
  explicit Tester(Tally& tally) : tally(tally) {
    const T edges[] = {0,
                       1,
                       2,
                       0.5,
                       Limits::infinity(),
                       Limits::quiet_NaN(),
                       Limits::min(),
                       Limits::max(),
                       Limits::denorm_min()};
    std::mt19937_64 random; // NOLINT(bugprone-random-generator-seed)
    for (const std::span<T> values : {x, y})
      for (T& value : values) {
        const T mantissa = 1 + std::generate_canonical<T, Limits::digits>(random);
        const int range = Limits::max_exponent + Limits::digits;
        const T choices[] = {edges[random() % std::size(edges)],
                             std::ldexp(mantissa, random() % 12 - 6),
                             std::ldexp(mantissa, Limits::max_exponent - 1 - random() % 40),
                             std::ldexp(mantissa, random() % 60 - range),
                             std::ldexp(mantissa, random() % (2 * range) - range)};
        value = choices[random() % std::size(choices)] * (random() % 3 == 0 ? -1 : 1);
      }
  }

  /// With `ulps` 0 the host's own result is expected.
  template <class Function>
  void test(const char* name, int ulps, Function function) {
    apply<<<caseCount / 256, 256>>>(x.data(), y.data(), results.data(), function);
    finishKernels();
    for (int index = 0; index < caseCount; ++index) {
      const T expected = ulps == 0 ? function(x[index], y[index])
                                   : function(static_cast<long double>(x[index]),
                                              static_cast<long double>(y[index]));
      const T result = results[index];
      const T unit = std::max(
          std::ldexp(Limits::epsilon(), std::max(std::ilogb(expected), Limits::min_exponent - 1)),
          Limits::denorm_min());
      const bool isRight = std::isfinite(expected) ? std::abs(result - expected) <= ulps * unit
                           : std::isnan(expected)  ? std::isnan(result)
                                                   : result == expected;
      tally.expect(isRight, "%s of %a and %a in %zu bits: %a, not %a", name, x[index], y[index],
                   8 * sizeof(T), result, expected);
    }
  }

private:
  Tally& tally;
  std::span<T> x = sharedArray<T>(caseCount);
  std::span<T> y = sharedArray<T>(caseCount);
  std::span<T> results = sharedArray<T>(caseCount);
};

#define TEST(ulps, expression)                                                                     \
  tester.test(#expression, ulps, [](auto x, [[maybe_unused]] auto y) { return expression; })

template <class T>
void testAll(Tally& tally) {
  Tester<T> tester(tally);
  TEST(0, x / y);
  TEST(0, 1 / x);
  TEST(0, std::sqrt(x));
  TEST(0, std::fmod(x, y));
  TEST(0, std::remainder(x, y));
  TEST(0, std::round(x));
  TEST(0, std::logb(x));
  TEST(0, std::nextafter(x, y));
  TEST(2, std::cbrt(x));
  TEST(2, std::hypot(x, y));
  TEST(2, std::exp(x));
  TEST(2, std::exp2(x));
  TEST(2, std::expm1(x));
  TEST(2, std::log(x));
  TEST(2, std::log2(x));
  TEST(2, std::log1p(x));
  TEST(2, std::pow(x, y));
  TEST(2, std::sin(x));
  TEST(2, std::cos(x));
  TEST(2, std::tan(x));
  TEST(2, std::asin(x));
  TEST(3, std::atan2(x, y));
  TEST(2, std::sinh(x));
  TEST(2, std::tanh(x));
  TEST(4, std::erf(x));
}

int main() {
  Tally tally;
  testAll<f32>(tally);
  testAll<f64>(tally);
}
