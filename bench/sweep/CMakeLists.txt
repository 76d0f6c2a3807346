file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/measure.py ${PROJECT_BINARY_DIR}/bin/sweep_bench
     SYMBOLIC)
add_dependencies(benchmarks ldsrace ldsrace-launch-host ldsrace_plugin ldsrace_rt hip-library)
