add_library(ldsrace_machine STATIC code_recorder.cpp final_code.cpp wait_warnings.cpp)
target_link_libraries(ldsrace_machine PUBLIC ldsrace_isa PRIVATE ldsrace_report ldsrace_waitcheck)

# Nothing refers to the pass, which registers itself, so it cannot be in the archive.
add_library(ldsrace_machine_pass OBJECT waitcheck_pass.cpp)
target_link_libraries(ldsrace_machine_pass PRIVATE llvm_headers)
target_sources(ldsrace_machine INTERFACE $<TARGET_OBJECTS:ldsrace_machine_pass>)
