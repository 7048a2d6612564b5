pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.73)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)

saccade_folder(EXCLUDE "^main\\.c$")
target_link_libraries(saccade_cli PUBLIC saccade_pipeline saccade_bench PkgConfig::JANSSON
                      PRIVATE PkgConfig::JPEG PkgConfig::MICROHTTPD PkgConfig::SYSTEMD PkgConfig::ZLIB)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/view/page.html)
set_source_files_properties(view.c PROPERTIES OBJECT_DEPENDS ${page}
                            COMPILE_DEFINITIONS VIEW_PAGE_PATH="${page}")

add_executable(saccade main.c)
target_link_libraries(saccade PRIVATE saccade_cli)
target_compile_definitions(saccade PRIVATE SACCADE_VERSION="${PROJECT_VERSION}")
set_target_properties(saccade PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
