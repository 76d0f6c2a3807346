function(add_host_program name library)
  add_executable(${name} EXCLUDE_FROM_ALL Inputs/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${library} hip_headers ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
  add_dependencies(test-programs ${name} hip-library)
endfunction()

add_host_program(module_host amdhip64_6)
add_host_program(both_sonames amdhip64_7)
