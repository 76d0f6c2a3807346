add_library(ldsrace_isa STATIC
            assembler.cpp code_object.cpp container.cpp describer.cpp disassembler.cpp formula.cpp
            initialize_target.cpp instruction_cache.cpp mc_target.cpp metadata.cpp opcode.cpp registers.cpp
            source_lines.cpp)
target_link_libraries(ldsrace_isa PUBLIC llvm_headers)
