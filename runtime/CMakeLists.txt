add_library(ldsrace_site_table STATIC site_table.cpp)
target_link_libraries(ldsrace_site_table PRIVATE nlohmann_json::nlohmann_json)

# Shared by the host runtime and the driver.
add_library(ldsrace_results STATIC results/explain.cpp results/journal.cpp results/options.cpp
                                   results/pattern.cpp results/summary.cpp results/suppressions.cpp)
target_link_libraries(ldsrace_results PUBLIC ldsrace_report ldsrace_site_table
                                      PRIVATE nlohmann_json::nlohmann_json)

add_library(ldsrace_rt SHARED host/code_module.cpp host/device_shadow.cpp host/graph_launches.cpp
                              host/hip_api.cpp host/interceptors.cpp host/launch_preparer.cpp
                              host/session.cpp)
target_link_libraries(ldsrace_rt PRIVATE ldsrace_results hip_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(ldsrace_rt PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/host/exports.map)

# The plugin embeds these two as bitcode.
add_library(ldsrace_device_bitcode OBJECT device/hooks.cpp)
target_compile_options(ldsrace_device_bitcode PRIVATE --target=amdgcn-amd-amdhsa -mcpu=gfx950
                       -nogpulib -ffreestanding)
add_library(ldsrace_resolver_bitcode OBJECT host/resolver.cpp)
foreach(bitcode ldsrace_device_bitcode ldsrace_resolver_bitcode)
  target_compile_options(${bitcode} PRIVATE -emit-llvm -O2 -g0 -fno-exceptions -fno-sanitize=all)
endforeach()
