saccade_tests(saccade_pipeline)
target_link_options(test_v4l2_quirks PRIVATE -Wl,--wrap=ioctl)
target_link_options(test_v4l2_stages PRIVATE -Wl,--wrap=ioctl)
target_link_libraries(test_v4l2_quirks PRIVATE jpeg)

# An RTSP camera on loopback, for test_rtsp to kill and restart.
pkg_check_modules(RTSP_SERVER QUIET IMPORTED_TARGET gstreamer-rtsp-server-1.0 gstreamer-rtsp-1.0)
if(RTSP_SERVER_FOUND AND NOT CMAKE_CROSSCOMPILING)
  add_executable(rtsp_camera rtsp/server.c)
  target_link_libraries(rtsp_camera PRIVATE PkgConfig::RTSP_SERVER)
  add_dependencies(test_rtsp rtsp_camera)
  target_compile_definitions(test_rtsp PRIVATE RTSP_CAMERA="$<TARGET_FILE:rtsp_camera>")
endif()

# The kernel's own test camera, in a virtual machine that sees only this program's folder.
# video0 is single-planar, video1 multi-planar, and video2 cannot write into our memory.
add_executable(test_vivid vivid/test_vivid.c)
target_link_libraries(test_vivid PRIVATE cameras_helpers)
target_link_options(test_vivid PRIVATE -Wl,--wrap=ioctl)
set_target_properties(test_vivid PROPERTIES RUNTIME_OUTPUT_DIRECTORY vivid)
add_test(NAME test_vivid
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/vivid/vivid-vm
                 --module-args "n_devs=3 multiplanar=1,2,1 allocators=0,0,1"
                 $<TARGET_FILE_DIR:test_vivid> ./test_vivid)
set_tests_properties(test_vivid PROPERTIES LABELS cameras TIMEOUT 900 SKIP_RETURN_CODE 77
                     ENVIRONMENT VIVID_VM_TIMEOUT=800 DISABLED ${CMAKE_CROSSCOMPILING})
