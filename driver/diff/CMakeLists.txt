target_sources(ldsrace PRIVATE
  background.cpp
  buffer.cpp
  captured_run.cpp
  comparison.cpp
  diff_command.cpp
  difference.cpp
  launch_comparer.cpp
  program_code.cpp
  reproducer.cpp
  reproducer_build.cpp
  reproducer_file.cpp
  result_comparer.cpp
  rounding.cpp
  second_opinions.cpp
  sides.cpp
  trial.cpp
  value_type.cpp
  verdict.cpp)
target_link_libraries(ldsrace PRIVATE ldsrace_channel)
