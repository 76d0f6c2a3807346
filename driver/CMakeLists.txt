add_executable(ldsrace
  check_command.cpp
  checked_run.cpp
  conclude.cpp
  main.cpp
  opcodes_command.cpp
  process.cpp
  run_command.cpp
  simulator_log.cpp
  waitcheck_command.cpp)
target_link_libraries(ldsrace PRIVATE ldsrace_simulator)
target_compile_definitions(ldsrace PRIVATE LDSRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ldsrace PRIVATE ldsrace_report ldsrace_results CLI11::CLI11 llvm_libraries)
