# Languages, warnings, and the flags that make every processor compute the same bytes.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

set(c_flags -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
            -ffp-contract=off -fno-math-errno -fno-trapping-math)
set(cuda_flags --fmad=false -Xcompiler=-Wall,-Wextra,-ffp-contract=off)
if(SACCADE_WERROR)
  list(APPEND c_flags -Werror)
  list(APPEND cuda_flags --Werror=all-warnings -Xcompiler=-Werror)
endif()
if(SACCADE_SANITIZE)
  list(APPEND c_flags -fsanitize=${SACCADE_SANITIZE} -fno-sanitize-recover=all -g
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SACCADE_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")

set(SACCADE_HAS_CUDA OFF)
if(SACCADE_CUDA)
  # JetPack installs nvcc without putting it on PATH.
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
    string(REGEX MATCH "[0-9]+\\.[0-9]+, V" nvcc_version "${nvcc_banner}")
    if(nvcc_version VERSION_LESS 12.6)
      message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} is older than CUDA 12.6. JetPack 5 and Xavier are "
              "not supported: use JetPack 6.1 or later, or build for the CPU with -DSACCADE_CUDA=OFF.")
    endif()
    if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
      set(default_architectures 75-real 80-real 90) # newer GPUs compile the PTX at first use
    elseif(nvcc_version VERSION_LESS 13)
      set(default_architectures 87-real)
    else()
      set(default_architectures 87-real 110-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES "${default_architectures}" CACHE STRING "GPUs to compile for")
    enable_language(CUDA)
    set(CMAKE_CUDA_STANDARD 17)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
    set(SACCADE_HAS_CUDA ON)
  else()
    message(STATUS "No CUDA toolkit found: building the CPU back end only")
  endif()
endif()
