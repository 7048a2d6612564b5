saccade_folder()
target_link_libraries(saccade_cuda PUBLIC saccade_base)

set(architectures "")
if(SACCADE_HAS_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  target_compile_definitions(saccade_cuda PRIVATE SACCADE_HAS_CUDA)
endif()
set_source_files_properties(runtime/device.c PROPERTIES
                            COMPILE_DEFINITIONS SACCADE_ARCHITECTURES="${architectures}")
