add_library(ldsrace_waitcheck STATIC
            checker.cpp counter_flow.cpp footprints.cpp graph_builder.cpp issue_mode.cpp pending.cpp predicates.cpp
            result.cpp scalar_values.cpp slice.cpp thread_machine.cpp thread_values.cpp unroll.cpp)
target_link_libraries(ldsrace_waitcheck PUBLIC ldsrace_isa)
