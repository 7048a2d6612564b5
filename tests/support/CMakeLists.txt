saccade_folder()
target_link_libraries(saccade_support PUBLIC saccade_cuda saccade_drivers saccade_client
                      PkgConfig::CMOCKA)
string(COMPARE NOTEQUAL "${SACCADE_SANITIZE}${CMAKE_CROSSCOMPILING_EMULATOR}" "" runs_slowly)
target_compile_definitions(saccade_support PUBLIC SACCADE_BUILD_FOLDER="${PROJECT_BINARY_DIR}"
                           SACCADE_EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}"
                           TESTS_RUN_SLOWLY=${runs_slowly})
