// Loads the module named on the command line, from the file and from memory, and runs it.
#include "expect.h"

#include <fstream>
#include <sstream>

static int readGlobal(hipModule_t module, const char* name) {
  void* address = nullptr;
  size_t size = 0;
  int value = 0;
  OK(hipModuleGetGlobal(&address, &size, module, name));
  EXPECT(size == sizeof value);
  OK(hipMemcpyDtoH(&value, address, size));
  return value;
}

static void run(hipModule_t module) {
  hipFunction_t function = nullptr;
  size_t size = 0;
  FAILS(hipErrorNotFound, hipModuleGetFunction(&function, module, "absent"));
  FAILS(hipErrorNotFound, hipModuleGetGlobal(nullptr, &size, module, "absent"));
  OK(hipModuleGetFunction(&function, module, "multiply"));
  int* value = managed<int>();
  *value = 2;
  void* parameters[] = {static_cast<void*>(&value)};
  auto launch = [&] {
    return hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr);
  };
  OK(launch());
  OK(hipDeviceSynchronize());
  std::printf("value %d, factor %d, calls %d\n", *value, readGlobal(module, "factor"),
              readGlobal(module, "calls"));
  OK(hipModuleUnload(module));
  FAILS(hipErrorInvalidHandle, launch());
}

int main(int /*count*/, char** arguments) {
  hipModule_t module = nullptr;
  OK(hipModuleLoad(&module, arguments[1]));
  run(module);
  std::ostringstream image;
  image << std::ifstream(arguments[1]).rdbuf();
  OK(hipModuleLoadData(&module, image.str().data()));
  run(module);
}
