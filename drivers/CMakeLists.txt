pkg_check_modules(IMAGE_CODECS REQUIRED IMPORTED_TARGET libpng libjpeg zlib)

saccade_folder()
target_link_libraries(saccade_drivers PUBLIC saccade_base PRIVATE PkgConfig::IMAGE_CODECS)
