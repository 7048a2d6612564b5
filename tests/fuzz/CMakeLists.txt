# Each fuzz_NAME.c gets a short seeded run from seeds/NAME. They need clang: see .ci/steps/fuzz.
if(NOT SACCADE_SANITIZE MATCHES fuzzer-no-link)
  return()
endif()

file(GLOB programs CONFIGURE_DEPENDS fuzz_*.c)
add_custom_target(fuzzers)
foreach(program ${programs})
  get_filename_component(target ${program} NAME_WE)
  string(REGEX REPLACE "^fuzz_" "" name ${target})
  add_executable(${target} ${program})
  add_dependencies(fuzzers ${target})
  target_link_libraries(${target} PRIVATE saccade_pipeline)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_test(NAME ${target} COMMAND ${target} -seed=1 -runs=30000 -max_total_time=30 -timeout=60
           -close_fd_mask=3 ${name} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  set_tests_properties(${target} PROPERTIES LABELS fuzz)
endforeach()
