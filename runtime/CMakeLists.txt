add_library(ldsrace_site_table STATIC proof/program.cpp site_table.cpp)
target_link_libraries(ldsrace_site_table PRIVATE nlohmann_json::nlohmann_json)

add_library(ldsrace_prover STATIC proof/conflicts.cpp proof/prover.cpp proof/values.cpp)

# Shared by the host runtime and the driver.
add_library(ldsrace_results STATIC results/explain.cpp results/journal.cpp results/options.cpp
                                   results/pattern.cpp results/summary.cpp results/suppressions.cpp)
target_link_libraries(ldsrace_results PUBLIC ldsrace_report ldsrace_site_table
                                      PRIVATE nlohmann_json::nlohmann_json)

# Likewise.
add_library(ldsrace_channel STATIC capture/channel.cpp)

add_library(ldsrace_rt SHARED
  capture/copy_interceptors.cpp
  capture/driver_link.cpp
  capture/host_writes.cpp
  capture/interceptors.cpp
  capture/memory_reader.cpp
  capture/output_tap.cpp
  capture/recorder.cpp
  capture/trace_mapping.cpp
  host/code_module.cpp
  host/device_shadow.cpp
  host/graph_launches.cpp
  host/hip_api.cpp
  host/interceptors.cpp
  host/launch_preparer.cpp
  host/lookups.cpp
  host/proof_cache.cpp
  host/session.cpp
  host/unit_attacher.cpp
  host/watcher.cpp)
target_link_libraries(ldsrace_rt PRIVATE ldsrace_channel ldsrace_prover ldsrace_results hip_headers
                                         Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(ldsrace_rt PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/host/exports.map)

# The plugin embeds these as bitcode.
add_library(ldsrace_amd_bitcode OBJECT device/hooks.cpp)
target_compile_options(ldsrace_amd_bitcode PRIVATE --target=amdgcn-amd-amdhsa -mcpu=gfx950
                       -nogpulib -ffreestanding)
add_library(ldsrace_nvidia_bitcode OBJECT device/hooks.cpp)
target_compile_options(ldsrace_nvidia_bitcode PRIVATE --target=nvptx64-nvidia-cuda -march=sm_90
                       --cuda-feature=+ptx80 -nogpulib -ffreestanding -Wno-unknown-cuda-version)
add_library(ldsrace_fpsan_bitcode OBJECT fpsan/device.cpp)
target_compile_options(ldsrace_fpsan_bitcode PRIVATE --target=amdgcn-amd-amdhsa -mcpu=gfx950
                       -nogpulib -ffreestanding)
add_library(ldsrace_resolver_bitcode OBJECT host/resolver.cpp)
foreach(bitcode ldsrace_amd_bitcode ldsrace_nvidia_bitcode ldsrace_fpsan_bitcode
                ldsrace_resolver_bitcode)
  target_compile_options(${bitcode} PRIVATE -emit-llvm -O2 -g0 -fno-exceptions -fno-sanitize=all)
endforeach()
