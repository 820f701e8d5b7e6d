include(${PROJECT_SOURCE_DIR}/cmake/cuda.cmake)

if(DQMC_HAS_CUDA)
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # Debian 12's CMake 3.25.1 lacks it
  find_package(CUDAToolkit 12 REQUIRED)
  add_library(dqmc_gpu STATIC baselines.cu chain.cu cr_resident.cu cr_streaming.cu cublas.cpp dense.cpp devices.cpp
                              gpu_backend.cpp inverse.cu jacobi.cu pivot_step.cu pivot_stream.cu
                              portable_kernels.cu products.cu queue.cu resident_inverse.cu
                              shared_library.cpp slice_tables.cpp)
  dqmc_kernel_sources(gpu gpu/launchers.cuh cu gpu_kernel_sources)
  add_library(dqmc_gpu_kernels OBJECT ${gpu_kernel_sources})
  target_include_directories(dqmc_gpu_kernels PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(dqmc_gpu INTERFACE $<TARGET_OBJECTS:dqmc_gpu_kernels>)
  add_dependencies(dqmc_gpu dqmc_gpu_kernels)
  set_target_properties(dqmc_gpu dqmc_gpu_kernels PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON
                        CUDA_EXTENSIONS OFF UNITY_BUILD OFF)
  set(cuda_options $<IF:$<BOOL:${DQMC_PORTABLE}>,--compress-mode=size,-lineinfo> -Xcompiler=-Wall
                   $<$<BOOL:${DQMC_WERROR}>:--Werror=all-warnings>)
  foreach(target dqmc_gpu dqmc_gpu_kernels)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
  endforeach()
  target_link_libraries(dqmc_gpu PRIVATE CUDA::cudart_static)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  set_source_files_properties(devices.cpp PROPERTIES COMPILE_DEFINITIONS
                              "DQMC_ARCHITECTURES=\"${architectures}\"")
  if(NOT DQMC_PORTABLE)
    set_source_files_properties(shared_library.cpp PROPERTIES COMPILE_DEFINITIONS
                                "DQMC_TOOLKIT_LIBRARIES=\"${CUDAToolkit_LIBRARY_DIR}\"")
  endif()
  target_link_libraries(dqmc_gpu PUBLIC dqmc_core)
endif()

add_library(dqmc_no_gpu STATIC EXCLUDE_FROM_ALL without_cuda.cpp)
target_link_libraries(dqmc_no_gpu PUBLIC dqmc_core)
if(NOT DQMC_HAS_CUDA)
  add_library(dqmc_gpu ALIAS dqmc_no_gpu)
endif()
