add_library(race_oracle MODULE EXCLUDE_FROM_ALL oracle/happens_before.cpp oracle/preload.cpp)
target_link_libraries(race_oracle PRIVATE ldsrace_simulator llvm_libraries hip_headers)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: hip*; local: *; };\n")
target_link_options(race_oracle PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

add_executable(property_launcher EXCLUDE_FROM_ALL launcher.cpp)
target_link_libraries(property_launcher PRIVATE amdhip64 hip_headers)
add_dependencies(property_launcher hip-library)
add_dependencies(test-programs race_oracle property_launcher)
