# The reader library needs libc alone: of base/ it takes only the public headers.
saccade_folder(EXCLUDE "^(examples|python)/")
target_include_directories(saccade_client PUBLIC ${PROJECT_SOURCE_DIR}/base/include)
set_target_properties(saccade_client PROPERTIES C_VISIBILITY_PRESET hidden)

get_target_property(sources saccade_client SOURCES)
add_library(saccade_client_shared SHARED ${sources})
target_include_directories(saccade_client_shared PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/base/include>")
set_target_properties(saccade_client_shared PROPERTIES OUTPUT_NAME saccade_client
  C_VISIBILITY_PRESET hidden VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_executable(read_depth examples/read_depth.c)
target_link_libraries(read_depth PRIVATE saccade_client_shared)
