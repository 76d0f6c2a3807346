find_package(GTest REQUIRED)

# add_unit_test(NAME SOURCES ... LIBRARIES ...) builds a GoogleTest program, which lit runs.
function(add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                ${PROJECT_BINARY_DIR}/test/unit/bin)
  add_dependencies(test-programs ${name}_test)
endfunction()

# A folder of tests has a CMakeLists.txt if it needs programs built.
file(GLOB build_files CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(build_file ${build_files})
  cmake_path(GET build_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

find_program(LDSRACE_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} /usr/lib/llvm-22/bin)
find_program(LDSRACE_FILECHECK FileCheck HINTS ${LLVM_TOOLS_BINARY_DIR} /usr/lib/llvm-22/bin)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
file(CREATE_LINK ${LDSRACE_LIT} ${PROJECT_BINARY_DIR}/bin/lit SYMBOLIC)
