# functions.inc names every exported function, and errors.inc every error code.
set(header_folder ${LDSRACE_HIP_ROOT}/include/hip)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS versions.map)
file(READ versions.map versions)
file(READ ${header_folder}/hip_runtime_api.h header)

# find_names(OUTPUT TEXT BEFORE NAME AFTER) lists the distinct matches of NAME in that context.
function(find_names output text before name after)
  string(REPLACE ";" "," text "${text}")
  string(REGEX MATCHALL "${before}${name}${after}" names "${text}")
  list(TRANSFORM names REPLACE "^${before}(${name})${after}$" "\\1")
  list(REMOVE_DUPLICATES names)
  set(${output} ${names} PARENT_SCOPE)
endfunction()

function(write_macro_calls file macro)
  list(REMOVE_DUPLICATES ARGN)
  list(TRANSFORM ARGN REPLACE "(.+)" "${macro}(\\1)\n")
  string(JOIN "" calls ${ARGN})
  file(CONFIGURE OUTPUT ${file} CONTENT "${calls}")
endfunction()

string(REGEX REPLACE "^.*\\*/|}[^\n]*" "" versions "${versions}")
find_names(versioned_functions "${versions}" " " "[A-Za-z0-9_]+" ",")
find_names(declared_functions "${header}" "\nhipError_t " "hip[A-Z][A-Za-z0-9_]+" " ?\\(")
find_names(error_codes "${header}" "\n +" "hipError[A-Za-z]+" " = [0-9]")
write_macro_calls(functions.inc HIP_FUNCTION ${versioned_functions} ${declared_functions})
write_macro_calls(errors.inc HIP_ERROR hipSuccess ${error_codes})

# The core holds the simulator and its LLVM, and exports only ldsraceHipFindFunction.
add_library(ldsrace_hip MODULE
            allocation.cpp api.cpp capture.cpp copy.cpp device.cpp device_properties.cpp
            event_log.cpp function_table.cpp graph.cpp graph_nodes.cpp host_services.cpp
            kernel_attributes.cpp kernel_run.cpp launch.cpp memory_hints.cpp memory_pool.cpp
            module.cpp observation.cpp printf_format.cpp process.cpp queue.cpp stream.cpp)
# It declares HIP's functions without their types.
set_source_files_properties(function_table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(ldsrace_hip PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(ldsrace_hip PRIVATE -Wno-deprecated-declarations)
target_link_libraries(ldsrace_hip PRIVATE ldsrace_simulator ldsrace_isa llvm_libraries hip_headers
                                          ${CMAKE_DL_LIBS})
target_link_libraries(ldsrace_hip PRIVATE ldsrace_observer ldsrace_results fmt::fmt)
file(CONFIGURE OUTPUT core.map CONTENT "{ global: ldsraceHipFindFunction; local: *; };\n")
target_link_options(ldsrace_hip PRIVATE LINKER:--wrap=__cxa_atexit,-z,defs,-z,nodelete,--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/core.map)

add_library(hip_forwarders OBJECT forwarders.cpp)
target_include_directories(hip_forwarders PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(hip_forwarders PRIVATE LDSRACE_HIP_CORE="$<TARGET_FILE_NAME:ldsrace_hip>")
target_compile_options(hip_forwarders PRIVATE -fno-exceptions)

add_custom_target(hip-library ALL)
foreach(major 6 7)
  add_library(amdhip64_${major} SHARED $<TARGET_OBJECTS:hip_forwarders>)
  set_target_properties(amdhip64_${major} PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.${major}
                        LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
  target_link_libraries(amdhip64_${major} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(amdhip64_${major} PRIVATE -nostdlib++ LINKER:--as-needed,-z,defs
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
  add_dependencies(hip-library amdhip64_${major} ldsrace_hip)
endforeach()

# A program links against the soname that goes with the headers it was compiled with.
file(READ ${header_folder}/hip_version.h version_header)
find_names(header_major "${version_header}" "#define HIP_VERSION_MAJOR " "[0-9]+" "\n")
if(header_major GREATER 7)
  set(header_major 7)
endif()
add_library(amdhip64 ALIAS amdhip64_${header_major})
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK libamdhip64.so.${header_major} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libamdhip64.so
     SYMBOLIC)
