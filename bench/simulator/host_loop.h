#pragma once

#include <cstddef>

/// C += A * B with scalar instructions.
void multiplyOnHost(const float* a, const float* b, float* c, size_t n);
