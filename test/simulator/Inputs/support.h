// What the simulator's test programs share.
#pragma once

#include <hip/hip_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;
template <class T, int n>
using V = T __attribute__((ext_vector_type(n)));

#define SHARED __host__ __device__ inline __attribute__((always_inline))

inline void require(hipError_t status) {
  if (status != hipSuccess) {
    std::printf("HIP error %d\n", status);
    std::exit(1);
  }
}

inline void finishKernels() {
  require(hipGetLastError());
  require(hipDeviceSynchronize());
}

/// Zeroed memory that host and device can both use.
template <class T>
std::span<T> sharedArray(size_t count) {
  T* pointer = nullptr;
  require(hipMallocManaged(&pointer, count * sizeof(T)));
  require(hipMemset(pointer, 0, count * sizeof(T)));
  finishKernels();
  return {pointer, count};
}

/// Counts comparisons, and prints the first that fail and at exit the totals.
class Tally {
public:
  ~Tally() { std::printf("%ld compared, %ld wrong\n", compared, wrong); }

  template <class... Arguments>
  void expect(bool isRight, const char* format, Arguments... arguments) {
    ++compared;
    if (isRight || ++wrong > 20)
      return;
    std::printf(format, arguments...);
    std::puts("");
  }

private:
  long compared = 0;
  long wrong = 0;
};
