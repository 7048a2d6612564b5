# saccade_folder([EXCLUDE regex]): makes the current folder's sources the library saccade_<folder>.
#
# Its headers are included as "<folder>/name.h", through a link that only its users see. So a folder
# cannot include one that it does not link, and the dependencies stay one-way.
function(saccade_folder)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" EXCLUDE "")
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c *.cu)
  if(NOT SACCADE_HAS_CUDA)
    list(FILTER sources EXCLUDE REGEX "\\.cu$")
  endif()
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  add_library(saccade_${folder} STATIC ${sources})

  set(headers ${CMAKE_CURRENT_BINARY_DIR}/headers)
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${folder} SYMBOLIC)
  target_include_directories(saccade_${folder} PUBLIC ${headers})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(saccade_${folder} PUBLIC include)
  endif()
endfunction()
