cmake_minimum_required(VERSION 3.25)
project(dqmc VERSION 0.1.0 LANGUAGES C CXX) # FindHDF5 needs C

option(DQMC_CUDA "Build the GPU back end if nvcc is found" ON)
option(DQMC_MPI "Build for several ranks if MPI is found" ON)
option(DQMC_PORTABLE "Build for a wheel: with and without AVX2, and with HDF5 and zlib inside" OFF)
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

if(DQMC_PORTABLE)
  set(HDF5_USE_STATIC_LIBRARIES ON)
  set(ZLIB_USE_STATIC_LIBS ON)
  find_package(ZLIB REQUIRED)
  set(HDF5_C_LIBRARY_z ${ZLIB_LIBRARIES} CACHE FILEPATH "HDF5's zlib" FORCE)
  add_link_options(LINKER:--as-needed)
endif()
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
                -ffp-contract=fast $<$<BOOL:${DQMC_WERROR}>:-Werror>)
if(DQMC_AVX2 AND NOT DQMC_PORTABLE)
  list(APPEND cxx_options -mavx2 -mfma)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp)
list(FILTER core_sources EXCLUDE REGEX /core/backend/cpu/)
add_library(dqmc_core STATIC ${core_sources})
# With CMAKE_UNITY_BUILD, each folder is compiled as one file, in half the time.
set_target_properties(dqmc_core PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${core_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_include_directories(dqmc_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(dqmc_core SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
target_link_libraries(
  dqmc_core
  PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE ZLIB::ZLIB HDF5::HDF5 muparser::muparser nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp
          ${ISAL_LIBRARY})

include(cmake/kernels.cmake)
dqmc_kernel_sources(cpu core/backend/cpu/cpu_kernels.hpp cpp cpu_kernel_sources)
file(GLOB cpu_sources CONFIGURE_DEPENDS core/backend/cpu/*.cpp)
# The CPU back end, which each program links itself. Its kernels need the inlining of small files.
function(add_cpu_back_end name)
  add_library(${name} OBJECT ${cpu_sources} ${cpu_kernel_sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_link_libraries(${name} PRIVATE fmt::fmt LAPACK::LAPACK OpenMP::OpenMP_CXX)
endfunction()
add_cpu_back_end(dqmc_cpu)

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
list(FILTER app_sources EXCLUDE REGEX /app/dispatch.cpp$)
include(cmake/examples.cmake)
add_library(dqmc_app OBJECT ${app_sources} ${PROJECT_BINARY_DIR}/examples.cpp)
target_link_libraries(dqmc_app PRIVATE dqmc_core CLI11::CLI11)
add_executable(dqmc)
if(DQMC_PORTABLE)
  # The plain program hands over to this one wherever it can run, so only this one needs the GPU's code.
  add_cpu_back_end(dqmc_cpu_avx2 -mavx2 -mfma)
  add_executable(dqmc-avx2)
  target_link_libraries(dqmc-avx2 PRIVATE dqmc_cpu_avx2 dqmc_app dqmc_gpu)
  target_sources(dqmc PRIVATE app/dispatch.cpp)
  target_link_libraries(dqmc PRIVATE dqmc_cpu dqmc_app dqmc_no_gpu)
else()
  target_link_libraries(dqmc PRIVATE dqmc_cpu dqmc_app dqmc_gpu)
endif()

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
