set(hipcc ${PROJECT_BINARY_DIR}/bin/hipcc --offload-arch=gfx950 -O2)
add_custom_command(OUTPUT kernels.hsaco DEPENDS kernels.hip
                   COMMAND ${hipcc} --genco ${CMAKE_CURRENT_SOURCE_DIR}/kernels.hip -o kernels.hsaco)
add_custom_command(OUTPUT trivial_program DEPENDS trivial.hip hip-library
                   COMMAND ${hipcc} ${CMAKE_CURRENT_SOURCE_DIR}/trivial.hip -o trivial_program)

add_executable(simulator_bench EXCLUDE_FROM_ALL main.cpp host_loop.cpp kernels.hsaco trivial_program)
set_source_files_properties(host_loop.cpp PROPERTIES COMPILE_OPTIONS
                                                     "-O2;-fno-vectorize;-fno-slp-vectorize")
target_compile_definitions(
  simulator_bench
  PRIVATE KERNELS="${CMAKE_CURRENT_BINARY_DIR}/kernels.hsaco"
          TRIVIAL_PROGRAM="${CMAKE_CURRENT_BINARY_DIR}/trivial_program"
          LIBRARY_FOLDER="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}"
          OBJDUMP="${LLVM_TOOLS_BINARY_DIR}/llvm-objdump")
target_link_libraries(simulator_bench PRIVATE ldsrace_simulator llvm_libraries fmt::fmt)
add_dependencies(benchmarks simulator_bench)
