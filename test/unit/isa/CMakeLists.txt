add_unit_test(isa SOURCES instruction_test.cpp LIBRARIES ldsrace_isa llvm_libraries)
