# What `cmake --install` puts where, and the .deb made of it.
include(CMakePackageConfigHelpers)

set(data_folder ${CMAKE_INSTALL_DATADIR}/saccade)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/saccade)

set_target_properties(saccade_shared PROPERTIES EXPORT_NAME pipeline)
set_target_properties(saccade_client_shared PROPERTIES EXPORT_NAME client)
install(TARGETS saccade)
install(TARGETS saccade_shared saccade_client_shared EXPORT saccade
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../base/include/ ../client/include/ ../pipeline/include/ TYPE INCLUDE)
install(DIRECTORY ../config DESTINATION ${data_folder})
install(DIRECTORY ../client/examples ../pipeline/examples DESTINATION ${data_folder})
install(DIRECTORY ../docs TYPE DOC)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE TYPE DOC)

install(EXPORT saccade NAMESPACE saccade:: FILE saccade-config.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(saccade-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/saccade-config-version.cmake DESTINATION ${cmake_folder})

# The .pc files find the prefix from their own place, so that `--prefix` and a .deb both work.
file(RELATIVE_PATH prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
foreach(package saccade saccade-client)
  string(REPLACE - _ library ${package})
  configure_file(library.pc.in ${package}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

install(FILES saccade@.service DESTINATION lib/systemd/system)
install(FILES saccade.sysusers DESTINATION lib/sysusers.d RENAME saccade.conf)
install(FILES saccade.tmpfiles DESTINATION lib/tmpfiles.d RENAME saccade.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Saccade maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/postinst)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
if(TARGET PkgConfig::GSTREAMER) # plugins are loaded by name, which dpkg-shlibdeps cannot see
  set(CPACK_DEBIAN_PACKAGE_DEPENDS gstreamer1.0-plugins-base)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS gstreamer1.0-plugins-good)
endif()
include(CPack)
