add_library(print_final_code MODULE EXCLUDE_FROM_ALL print_final_code.cpp)
target_link_libraries(print_final_code PRIVATE ldsrace_machine)
set_target_properties(print_final_code PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                  ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test-programs print_final_code)
