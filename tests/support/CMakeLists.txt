saccade_folder()
target_link_libraries(saccade_support PUBLIC saccade_cuda PkgConfig::CMOCKA)
