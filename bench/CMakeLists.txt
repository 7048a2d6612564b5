pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

saccade_folder()
target_link_libraries(saccade_bench PUBLIC saccade_pipeline PRIVATE PkgConfig::JANSSON)
