# The kernels that run.py times, built without the plugin.
file(GLOB sources ${PROJECT_SOURCE_DIR}/bench/races/kernels/*.hip)
foreach(name gemm_direct attention_direct)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/test/mutants/Inputs/${name}.hip)
endforeach()
list(APPEND sources ${PROJECT_SOURCE_DIR}/bench/simulator/kernels.hip)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${name}.hsaco DEPENDS ${source}
                     COMMAND ${PROJECT_BINARY_DIR}/bin/hipcc --offload-arch=gfx950 -O2 --genco
                             -I${PROJECT_SOURCE_DIR}/bench/races/kernels -I${PROJECT_SOURCE_DIR}
                             ${source} -o ${name}.hsaco)
  list(APPEND objects ${name}.hsaco)
endforeach()
add_custom_target(observer_bench DEPENDS ${objects})
add_dependencies(observer_bench races_bench ldsrace ldsrace-launch-host ldsrace_rt)
add_dependencies(benchmarks observer_bench)
