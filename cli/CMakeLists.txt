pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)

saccade_folder(EXCLUDE "^main\\.c$")
target_link_libraries(saccade_cli PUBLIC saccade_pipeline saccade_bench PkgConfig::JANSSON
                      PRIVATE PkgConfig::ZLIB)

add_executable(saccade main.c)
target_link_libraries(saccade PRIVATE saccade_cli)
target_compile_definitions(saccade PRIVATE SACCADE_VERSION="${PROJECT_VERSION}")
set_target_properties(saccade PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
