#include <hip/hip_runtime.h>

__global__ void answer(int* result) { *result = 42; }

int main() {
  int* device = nullptr;
  int result = 0;
  if (hipMalloc(&device, sizeof(int)) != hipSuccess)
    return 1;
  answer<<<1, 1>>>(device);
  return hipMemcpy(&result, device, sizeof(int), hipMemcpyDeviceToHost) != hipSuccess ||
         result != 42;
}
