find_package(LLVM REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

# Libraries take only LLVM's headers, because the plugin gets LLVM from the compiler that loads it.
add_library(llvm_headers INTERFACE)
target_include_directories(llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(llvm_headers INTERFACE -fno-rtti)
endif()

# Programs and the simulator link LLVM statically: they start sooner, and cannot clash with another
# LLVM in the user's process.
llvm_map_components_to_libnames(llvm_components AMDGPUAsmParser AMDGPUDesc AMDGPUDisassembler
                                AMDGPUInfo DebugInfoDWARF Demangle MC MCParser Object Support)
add_library(llvm_libraries INTERFACE)
target_link_libraries(llvm_libraries INTERFACE llvm_headers ${llvm_components})

set(LDSRACE_HIP_ROOT /opt/rocm CACHE PATH "The folder that holds include/hip")
add_library(hip_headers INTERFACE)
target_include_directories(hip_headers SYSTEM INTERFACE ${LDSRACE_HIP_ROOT}/include)
target_compile_definitions(hip_headers INTERFACE __HIP_PLATFORM_AMD__)
