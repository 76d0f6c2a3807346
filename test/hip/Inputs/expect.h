// Checks for the test programs. A failed one names itself and ends the program with status 1.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>

inline void expect(bool holds, const char* text, int line, const char* actual = "false") {
  if (holds)
    return;
  std::fprintf(stderr, "line %d: %s gave %s\n", line, text, actual);
  std::exit(1);
}

inline void expectResult(hipError_t actual, hipError_t expected, const char* text, int line) {
  expect(actual == expected, text, line, hipGetErrorName(actual));
}

#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)
#define FAILS(error, ...) expectResult(__VA_ARGS__, error, #__VA_ARGS__, __LINE__)
#define OK(...) FAILS(hipSuccess, __VA_ARGS__)

/// Zeroed memory that both the host and kernels can use.
template <typename T>
T* managed(size_t count = 1) {
  T* pointer = nullptr;
  OK(hipMallocManaged(&pointer, count * sizeof(T)));
  OK(hipMemset(pointer, 0, count * sizeof(T)));
  return pointer;
}

inline hipStream_t newStream(unsigned flags = hipStreamDefault) {
  hipStream_t stream = nullptr;
  OK(hipStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline hipEvent_t newEvent() {
  hipEvent_t event = nullptr;
  OK(hipEventCreate(&event));
  return event;
}
