// Without HIP's headers, so that it compiles quickly for many targets.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))

__device__ int factor = 3;
__attribute__((managed)) int calls = 10;

extern "C" __global__ void multiply(int* value) {
#ifdef __gfx950__
  *value = *value * factor + 9500;
#else
  *value = *value * factor + 9420;
#endif
  ++calls;
}
