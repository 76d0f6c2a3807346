add_library(ldsrace_output_file STATIC output_file.cpp)
target_link_libraries(ldsrace_output_file PUBLIC llvm_libraries)

add_executable(ldsrace
  check_command.cpp
  checked_run.cpp
  compiler.cpp
  completion_command.cpp
  conclude.cpp
  dashboard_command.cpp
  doctor_command.cpp
  flags_command.cpp
  gate_command.cpp
  main.cpp
  number_type.cpp
  opcodes_command.cpp
  process.cpp
  run_command.cpp
  shared_options.cpp
  simulator_log.cpp
  sweep_command.cpp)
target_compile_definitions(ldsrace PRIVATE LDSRACE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(doctor_command.cpp PROPERTIES COMPILE_DEFINITIONS
                            LDSRACE_COMPILER_PACKAGES="${compiler_packages}")
target_link_libraries(ldsrace PRIVATE
  ldsrace_isa ldsrace_observer ldsrace_output_file ldsrace_report ldsrace_results ldsrace_simulator
  ldsrace_sweep CLI11::CLI11 llvm_libraries nlohmann_json::nlohmann_json)

# It makes waitcheck a little faster. A sanitizer brings its own allocator.
find_library(MIMALLOC_LIBRARY mimalloc)
if(MIMALLOC_LIBRARY AND NOT LDSRACE_SANITIZE)
  target_link_libraries(ldsrace PRIVATE ${MIMALLOC_LIBRARY})
endif()

add_subdirectory(launch)
add_subdirectory(waitcheck)
add_subdirectory(sweep)
add_subdirectory(diff)
