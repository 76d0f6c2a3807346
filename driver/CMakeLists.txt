add_executable(ldsrace main.cpp conclude.cpp waitcheck_command.cpp)
target_compile_definitions(ldsrace PRIVATE LDSRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ldsrace PRIVATE ldsrace_report CLI11::CLI11 llvm_libraries)
