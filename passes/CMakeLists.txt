add_subdirectory(machine)

# The host runtime's exports are the list of functions that need a thunk.
set(export_list ${CMAKE_CURRENT_BINARY_DIR}/intercepted.txt)
add_custom_command(
  OUTPUT ${export_list}
  COMMAND ${CMAKE_NM} --dynamic --defined-only --format=just-symbols $<TARGET_FILE:ldsrace_rt>
          | grep hip > ${export_list}
  DEPENDS ldsrace_rt)
set(embedded_stamp ${CMAKE_CURRENT_BINARY_DIR}/embedded.stamp)
add_custom_command(
  OUTPUT ${embedded_stamp}
  COMMAND ${CMAKE_COMMAND} -E touch ${embedded_stamp}
  DEPENDS ${export_list} $<TARGET_OBJECTS:ldsrace_amd_bitcode> $<TARGET_OBJECTS:ldsrace_nvidia_bitcode>
          $<TARGET_OBJECTS:ldsrace_fpsan_bitcode> $<TARGET_OBJECTS:ldsrace_resolver_bitcode>)
set_source_files_properties(embedded.cpp PROPERTIES OBJECT_DEPENDS ${embedded_stamp}
  COMPILE_DEFINITIONS "LDSRACE_EXPORT_LIST=\"${export_list}\";\
LDSRACE_AMD_BITCODE=\"$<TARGET_OBJECTS:ldsrace_amd_bitcode>\";\
LDSRACE_NVIDIA_BITCODE=\"$<TARGET_OBJECTS:ldsrace_nvidia_bitcode>\";\
LDSRACE_FPSAN_BITCODE=\"$<TARGET_OBJECTS:ldsrace_fpsan_bitcode>\";\
LDSRACE_RESOLVER_BITCODE=\"$<TARGET_OBJECTS:ldsrace_resolver_bitcode>\"")

add_library(ldsrace_passes MODULE
  argument_promotion.cpp
  assembly_template.cpp
  call_guards.cpp
  consult_final_code.cpp
  displaced_reads.cpp
  embedded.cpp
  exclusions.cpp
  fpsan/calls.cpp
  fpsan/fpsan_pass.cpp
  fpsan/index_arithmetic.cpp
  fpsan/integer_decisions.cpp
  fpsan/matrix.cpp
  fpsan/ring_builder.cpp
  hook_builder.cpp
  host_thunks.cpp
  inline_assembly.cpp
  instrument_assembly.cpp
  instrument_function.cpp
  instrument_module.cpp
  load_step_emitter.cpp
  load_steps.cpp
  loop_promotion.cpp
  manual_m0.cpp
  mode.cpp
  operations.cpp
  plugin.cpp
  prepare.cpp
  probe_builder.cpp
  proof/address_program.cpp
  proof/event_slicer.cpp
  proof/proven_copies.cpp
  proof/value_slicer.cpp
  proof/workgroup_uniformity.cpp
  register_split.cpp
  sink_loads.cpp
  site_table_builder.cpp
  source_info.cpp
  source_lines.cpp
  target.cpp
  unit_plan.cpp
  unit_records.cpp
  vmcnt_paths.cpp)
set_target_properties(ldsrace_passes PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(ldsrace_passes PRIVATE LDSRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(ldsrace_passes PRIVATE ldsrace_machine ldsrace_report ldsrace_site_table)

add_library(ldsrace_plugin MODULE loader.cpp passes_image.cpp)
set_target_properties(ldsrace_plugin PROPERTIES OUTPUT_NAME ldsrace)
set(passes_library ${CMAKE_CURRENT_BINARY_DIR}/libldsrace_passes.so)
set_source_files_properties(passes_image.cpp PROPERTIES OBJECT_DEPENDS ${passes_library}
                            COMPILE_DEFINITIONS LDSRACE_PASSES_LIBRARY="${passes_library}")
add_dependencies(ldsrace_plugin ldsrace_passes)
target_link_libraries(ldsrace_plugin PRIVATE llvm_headers ${CMAKE_DL_LIBS})
