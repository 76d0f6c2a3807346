add_unit_test(report SOURCES json_writer_test.cpp
              LIBRARIES ldsrace_report nlohmann_json::nlohmann_json)
