add_unit_test(sweep SOURCES report_reader_test.cpp selection_test.cpp
              LIBRARIES ldsrace_sweep)
