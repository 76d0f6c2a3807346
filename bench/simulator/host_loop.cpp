#include "bench/simulator/host_loop.h"

void multiplyOnHost(const float* a, const float* b, float* c, size_t n) {
  for (size_t i = 0; i < n; ++i)
    for (size_t k = 0; k < n; ++k) {
      const float factor = a[i * n + k];
      for (size_t j = 0; j < n; ++j)
        c[i * n + j] += factor * b[k * n + j];
    }
}
