# The corpora are not part of the project, so this only makes a launcher: build/bin/waitcheck-bench.
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/waitcheck-bench
     CONTENT "#!/bin/sh\nexec python3 '${CMAKE_CURRENT_SOURCE_DIR}/compare.py' \
'$<TARGET_FILE:ldsrace>' '${LLVM_TOOLS_BINARY_DIR}/llvm-objdump' \"$@\"\n"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
add_dependencies(benchmarks ldsrace)
