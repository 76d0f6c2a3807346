add_library(ldsrace_isa STATIC code_object.cpp container.cpp disassembler.cpp initialize_target.cpp
                               mc_target.cpp metadata.cpp source_lines.cpp)
target_link_libraries(ldsrace_isa PUBLIC llvm_headers)
