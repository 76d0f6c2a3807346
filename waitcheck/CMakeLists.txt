add_library(ldsrace_waitcheck STATIC
            checker.cpp comparisons.cpp control_slice.cpp counter_flow.cpp events.cpp footprints.cpp
            graph.cpp graph_builder.cpp issue_mode.cpp kernel_inputs.cpp lds_pointers.cpp loops.cpp
            mask_arithmetic.cpp meetings.cpp origins.cpp other_lanes.cpp overruns.cpp path_facts.cpp pending.cpp
            phase_graph.cpp phases.cpp predicates.cpp refinement.cpp relations.cpp remainders.cpp
            result.cpp scalar_values.cpp slice.cpp thread_machine.cpp thread_values.cpp unroll.cpp
            wave_pair.cpp wave_walk.cpp whole_exec.cpp)
target_link_libraries(ldsrace_waitcheck PUBLIC ldsrace_isa)
