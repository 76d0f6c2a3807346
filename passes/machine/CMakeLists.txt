add_library(ldsrace_machine STATIC code_recorder.cpp final_code.cpp)
target_link_libraries(ldsrace_machine PUBLIC ldsrace_isa)
