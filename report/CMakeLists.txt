# No LLVM here: the host runtime prints races from inside the user's process.
add_library(ldsrace_report STATIC json_writer.cpp race_check.cpp race_run.cpp race_text.cpp
                                  report.cpp)
target_link_libraries(ldsrace_report PUBLIC fmt::fmt-header-only
                                     PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(input)
add_subdirectory(output)
