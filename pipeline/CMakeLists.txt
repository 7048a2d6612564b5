pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

saccade_folder()
target_link_libraries(saccade_pipeline PUBLIC saccade_cuda saccade_drivers saccade_client
                      PRIVATE PkgConfig::YAML PkgConfig::EXPAT)
