file(GLOB templates CONFIGURE_DEPENDS templates/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
set(entries "")
foreach(template ${templates})
  cmake_path(GET template FILENAME name)
  file(READ ${template} text)
  string(APPEND entries "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "@entries@" @ONLY)

add_library(ldsrace_report_output STATIC case_result.cpp conflict_page.cpp junit_writer.cpp
                                         markup.cpp sarif_writer.cpp site_pages.cpp)
target_include_directories(ldsrace_report_output PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(ldsrace_report_output SYSTEM PRIVATE ${MUSTACHE_INCLUDE_DIR})
target_compile_definitions(ldsrace_report_output PRIVATE LDSRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ldsrace_report_output PUBLIC ldsrace_report_input
                                            PRIVATE nlohmann_json::nlohmann_json)
