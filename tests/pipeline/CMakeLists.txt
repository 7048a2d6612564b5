saccade_tests(saccade_pipeline)

# So that these tests can count, and fail, the allocations of our own code.
target_link_options(test_resources PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign)

if(SACCADE_HAS_CUDA)
  target_compile_definitions(test_resources PRIVATE WRAP_CUDA)
  target_link_options(test_resources PRIVATE
                      LINKER:--wrap=cudaMalloc,--wrap=cudaHostAlloc,--wrap=cudaFree,--wrap=cudaFreeHost)
  add_executable(cuda_embedder cuda_embedder.cu)
  target_link_libraries(cuda_embedder PRIVATE saccade_shared)
endif()
