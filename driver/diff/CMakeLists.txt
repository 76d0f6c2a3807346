target_sources(ldsrace PRIVATE
  background.cpp
  buffer.cpp
  captured_run.cpp
  close_calls.cpp
  comparison.cpp
  cyclic_opinion.cpp
  diff_command.cpp
  difference.cpp
  host_choices.cpp
  launch_comparer.cpp
  program_code.cpp
  reproducer.cpp
  reproducer_build.cpp
  reproducer_file.cpp
  result_comparer.cpp
  ring_runs.cpp
  rounding.cpp
  second_opinions.cpp
  shared_trace.cpp
  sides.cpp
  trial.cpp
  value_type.cpp
  verdict.cpp)
target_link_libraries(ldsrace PRIVATE ldsrace_channel)
