pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

saccade_folder(EXCLUDE "^examples/")
target_link_libraries(saccade_pipeline PUBLIC saccade_cuda saccade_drivers saccade_client
                      PRIVATE PkgConfig::YAML PkgConfig::EXPAT)

# libsaccade, for programs that embed a pipeline, shows only what saccade/pipeline.h declares.
add_library(saccade_shared SHARED embed/embed.c)
target_link_libraries(saccade_shared PRIVATE saccade_pipeline)
target_link_options(saccade_shared PRIVATE
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/embed/exports.map)
target_include_directories(saccade_shared PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/base/include>")
set_target_properties(saccade_shared PROPERTIES OUTPUT_NAME saccade
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(SACCADE_HAS_CUDA)
  add_executable(own_stage examples/own_stage.cu)
  target_link_libraries(own_stage PRIVATE saccade_shared)
endif()
