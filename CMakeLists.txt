cmake_minimum_required(VERSION 3.25)
project(dqmc VERSION 0.1.0 LANGUAGES C CXX) # FindHDF5 needs C

option(DQMC_CUDA "Build the GPU back end if nvcc is found" ON)
option(DQMC_MPI "Build for several ranks if MPI is found" ON)
option(DQMC_TESTS "Build the tests" OFF)
option(DQMC_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(CLI11 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(LAPACK REQUIRED)
find_package(muparser 2.3 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(ISAL_INCLUDE_DIR isa-l/erasure_code.h REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # before 0.8
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

# Not -march=native: on a cluster, the compute nodes may be older than the one that builds.
include(CheckCXXSourceRuns)
check_cxx_source_runs(
  "int main() { return !(__builtin_cpu_supports(\"avx2\") && __builtin_cpu_supports(\"fma\")); }"
  DQMC_AVX2)
set(cxx_options -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi
                $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict> # GCC 12 misreads std::string's operator+
                -fno-math-errno
                -ffp-contract=fast $<$<BOOL:${DQMC_AVX2}>:-mavx2 -mfma> $<$<BOOL:${DQMC_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(dqmc_core STATIC ${core_sources})
# With CMAKE_UNITY_BUILD, each folder is compiled as one file, in half the time.
set_target_properties(dqmc_core PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${core_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  if(NOT folder MATCHES "^cpu$") # its kernels need the inlining of a small file
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endif()
endforeach()
target_include_directories(dqmc_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(dqmc_core SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
target_link_libraries(
  dqmc_core
  PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE HDF5::HDF5 LAPACK::LAPACK muparser::muparser nlohmann_json::nlohmann_json
          OpenMP::OpenMP_CXX yaml-cpp::yaml-cpp ZLIB::ZLIB ${ISAL_LIBRARY})

include(cmake/kernels.cmake)
dqmc_kernel_sources(cpu core/backend/cpu/cpu_kernels.hpp cpp cpu_kernel_sources)
add_library(dqmc_cpu_kernels OBJECT ${cpu_kernel_sources})
set_target_properties(dqmc_cpu_kernels PROPERTIES UNITY_BUILD OFF)
target_include_directories(dqmc_cpu_kernels PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(dqmc_cpu_kernels PRIVATE OpenMP::OpenMP_CXX)
target_link_libraries(dqmc_core INTERFACE $<TARGET_OBJECTS:dqmc_cpu_kernels>)
add_dependencies(dqmc_core dqmc_cpu_kernels)

if(DQMC_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(MPI_FOUND)
  target_link_libraries(dqmc_core PRIVATE MPI::MPI_C)
  set_source_files_properties(core/parallel/mpi.cpp PROPERTIES COMPILE_DEFINITIONS
                              "DQMC_MPI;OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
endif()

# On every build, because the commit changes without CMake's knowing.
add_custom_target(
  dqmc_version
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${PROJECT_BINARY_DIR}/version.cpp -P
          cmake/version.cmake
  BYPRODUCTS ${PROJECT_BINARY_DIR}/version.cpp
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
target_sources(dqmc_core PRIVATE ${PROJECT_BINARY_DIR}/version.cpp)
add_dependencies(dqmc_core dqmc_version)

add_subdirectory(gpu)

file(GLOB app_sources CONFIGURE_DEPENDS app/*.cpp)
add_executable(dqmc ${app_sources})
target_link_libraries(dqmc PRIVATE dqmc_gpu CLI11::CLI11)

# A wheel has the package itself. Any other build has it as two scripts beside the program.
if(NOT SKBUILD)
  find_package(Python3 3.10 COMPONENTS Interpreter)
endif()
if(Python3_FOUND)
  file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS python/*.py)
  foreach(script plot python)
    add_custom_command(
      OUTPUT dqmc-${script}
      COMMAND Python3::Interpreter -m zipapp ${PROJECT_SOURCE_DIR}/python -p ${Python3_EXECUTABLE}
              -m dqmc.commands:dqmc_${script} -o dqmc-${script}
      DEPENDS ${python_sources})
  endforeach()
  add_custom_target(dqmc_scripts ALL DEPENDS dqmc-plot dqmc-python)
endif()

if(DQMC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)
