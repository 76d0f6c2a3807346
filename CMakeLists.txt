cmake_minimum_required(VERSION 3.25)
project(ldsrace VERSION 0.1.0 LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(BuildSettings)
include(Dependencies)

# Each component adds its own unit tests and benchmarks to these.
add_custom_target(test-programs)
add_custom_target(benchmarks)

add_subdirectory(isa)
add_subdirectory(report)
add_subdirectory(waitcheck)
add_subdirectory(runtime)
add_subdirectory(passes)
add_subdirectory(simulator)
add_subdirectory(driver)
add_subdirectory(test)
add_subdirectory(bench)
