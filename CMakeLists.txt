# 3.22 is JetPack 6's.
cmake_minimum_required(VERSION 3.22...4.4)
project(saccade VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Stereo depth, features and matches for Jetson robots, through shared memory")

option(SACCADE_CUDA "Build the CUDA back end, if the toolkit is installed" ON)
option(SACCADE_GSTREAMER "Build the GStreamer source, if GStreamer is installed" ON)
option(SACCADE_TESTS "Build the tests" ON)
option(SACCADE_WERROR "Treat warnings as errors" OFF)
set(SACCADE_SANITIZE "" CACHE STRING "Sanitizers for host code: address,undefined or thread")

include(GNUInstallDirs)
include(cmake/compilers.cmake)
include(cmake/folder.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

foreach(folder base cuda drivers client pipeline bench cli tools)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(deploy)
if(SACCADE_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
