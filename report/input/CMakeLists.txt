add_library(ldsrace_report_input STATIC diagnostic_summary.cpp document.cpp json_document.cpp
                                        json_reader.cpp)
# The compiled fmt, and not ldsrace_report's header-only one, which costs each file seconds.
target_link_libraries(ldsrace_report_input PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json
                                           INTERFACE $<LINK_ONLY:ldsrace_report>)
