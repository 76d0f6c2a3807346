add_unit_test(simulator
              SOURCES arithmetic_test.cpp cross_lane_test.cpp kernel_test.cpp memory_test.cpp
                      running_test.cpp
              LIBRARIES ldsrace_simulator llvm_libraries fmt::fmt)
