add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# The cost has the longest test start first, and not run alone at the end.
set_tests_properties(python PROPERTIES LABELS python TIMEOUT 1200 COST 1000)
