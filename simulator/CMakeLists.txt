add_library(ldsrace_simulator STATIC address_space.cpp device.cpp)
target_link_libraries(ldsrace_simulator PUBLIC llvm_headers Threads::Threads)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/hip/CMakeLists.txt)
  add_subdirectory(hip)
endif()
